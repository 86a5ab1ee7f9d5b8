/** Packed data that would pass the bound that its reader has set. */
export class TooLarge extends Error {
  override readonly name = 'TooLarge';

  constructor(bytesMax: number) {
    super(`it may hold more than the limit of ${bytesMax} bytes`);
  }
}
