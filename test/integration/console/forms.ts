export const button = (within, name) => within.getByRole('button', { name, exact: true });
export const field = (page, label) => page.getByRole('dialog').getByLabel(label, { exact: true });

/** Presses a button of the open dialog, and waits for that to close. */
export async function submit(page, name) {
  await button(page.getByRole('dialog'), name).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}
