/* A worker keeps its modules from file to file, and only this runs again for each. */
import { afterAll } from 'vitest';
import { closeBrowser } from './browser.ts';

afterAll(closeBrowser);
