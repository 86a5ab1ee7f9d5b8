import { exportDefinitions, importDefinitions } from '../../core/admin/definitions.ts';
import { jsonOf, tableOf } from '../headers.ts';
import type { Handlers } from './request.ts';

const json = { tableOf, jsonOf };

export const definitions = {
  exportDefinitions: ({ broker, login }) => exportDefinitions(broker, login, { json }),
  exportVhostDefinitions: ({ broker, login, name }) => exportDefinitions(broker, login, { json, vhost: name }),
  importDefinitions: ({ broker, login, input }) => importDefinitions(broker, login, input, { json }),
  importVhostDefinitions: ({ broker, login, name, input }) =>
    importDefinitions(broker, login, input, { json, vhost: name }),
} satisfies Partial<Handlers>;
