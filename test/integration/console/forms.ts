export const button = (within, name) => within.getByRole('button', { name, exact: true });
export const link = (within, name) => within.getByRole('link', { name, exact: true });
export const dialog = (page, name) => page.getByRole('dialog', { name, exact: true });
export const labelled = (within, label) => within.getByLabel(label, { exact: true });
/** Of the open dialog. */
export const field = (page, label) => labelled(page.getByRole('dialog'), label);

export const go = (page, path) => page.evaluate((hash) => Object.assign(location, { hash }).hash, path);
/** A tab that comes back into view loads again, which saves the wait for its next poll. */
export const refresh = (page) =>
  page.evaluate(() => document.dispatchEvent(new Event('visibilitychange', { bubbles: true })));

/** Presses a button of the open dialog, and waits for that to close. */
export async function submit(page, name) {
  await button(page.getByRole('dialog'), name).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}
