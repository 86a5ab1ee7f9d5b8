import { certificatesIn } from '../../support/certificates.ts';
import { temporaryDirectory } from '../../support/process.ts';

export const certificates = async () => certificatesIn(await temporaryDirectory());
