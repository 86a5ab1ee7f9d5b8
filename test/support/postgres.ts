import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { inject, onTestFinished } from 'vitest';

/** An empty store in the shared server, and a connection that sees its tables. */
export async function newSchema() {
  const schema = `t${randomBytes(6).toString('hex')}`;
  const client = new pg.Client({ connectionString: inject('postgres'), options: `-c search_path=${schema}` });
  await client.connect();
  const sql = inTurns(client);
  onTestFinished(() => sql(`drop schema if exists ${schema} cascade`).finally(() => client.end()));
  return {
    schema,
    url: `${inject('postgres')}?schema=${schema}`,
    client,
    sql,
  };
}

/** Queries that tests may start side by side, which `pg` does not take on one connection. */
function inTurns(client) {
  let last = Promise.resolve();
  return (text, values) => {
    const rows = last.then(async () => (await client.query(text, values)).rows);
    last = rows.catch(() => {});
    return rows;
  };
}
