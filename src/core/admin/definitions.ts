/* Import and export of definitions in RabbitMQ's format. Both are for administrators, whatever their permissions. */
export { exportDefinitions } from './definitions-export.ts';
export type { TableJson } from './definitions-file.ts';
export { type DefinitionsReport, importDefinitions, type Unsupported } from './definitions-import.ts';
