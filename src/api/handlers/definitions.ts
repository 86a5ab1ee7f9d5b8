import { exportDefinitions, importDefinitions } from '../../core/admin/definitions.ts';
import type { Definitions, DefinitionsReport } from '../admin-types.ts';
import { jsonOf, tableOf } from '../headers.ts';
import { brokerOf, type Handlers, type Request } from './request.ts';

const json = { tableOf, jsonOf };

/** The routes for one vhost have its name, and those for the whole broker have none. */
async function exportFile(request: Request): Promise<Definitions> {
  return exportDefinitions(brokerOf(request), request.login, { json, vhost: request.name || undefined });
}

async function importFile(request: Request): Promise<DefinitionsReport> {
  return importDefinitions(brokerOf(request), request.login, request.input, { json, vhost: request.name || undefined });
}

export const definitions = {
  exportDefinitions: exportFile,
  exportVhostDefinitions: exportFile,
  importDefinitions: importFile,
  importVhostDefinitions: importFile,
} satisfies Partial<Handlers>;
