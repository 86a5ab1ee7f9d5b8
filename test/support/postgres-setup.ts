import { Postgres } from '../../bench/servers/postgres.ts';

/** One server for the tests that only use it. Those that stop or break one start their own. */
export default async function setup(project) {
  const postgres = await Postgres.start({ settings: { max_connections: '200' } });
  project.provide('postgres', postgres.url);
  return () => postgres.remove();
}
