import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { inject, onTestFinished } from 'vitest';

/** An empty store in the shared server, and a connection that sees its tables. */
export async function newSchema() {
  const schema = `t${randomBytes(6).toString('hex')}`;
  const client = new pg.Client({ connectionString: inject('postgres'), options: `-c search_path=${schema}` });
  await client.connect();
  onTestFinished(() => client.query(`drop schema if exists ${schema} cascade`).finally(() => client.end()));
  return {
    schema,
    url: `${inject('postgres')}?schema=${schema}`,
    sql: async (text, values) => (await client.query(text, values)).rows,
  };
}
