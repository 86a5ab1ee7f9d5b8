import { crc32 } from 'node:zlib';
import { SetupError } from '../../core/errors.ts';
import type { Connection } from './link.ts';

/** The arguments of an advisory lock that is this schema's own. */
const lockOf = (schema: string, purpose: string): string => `${crc32(`tarry ${purpose}`) | 0}, ${crc32(schema) | 0}`;

/** The defaults wait until a fifth of a table is dead, which in a large backlog is millions of rows. */
const VACUUM_OFTEN =
  'autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 20000, autovacuum_vacuum_cost_delay = 1';

/** A plan is kept while its table grows from nothing to millions of rows, so it must not rest on statistics. */
const BY_INDEX = `set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
    set jit = off set plan_cache_mode = force_generic_plan`;

/** Never change one that has been released: add another. */
export const MIGRATIONS: readonly ((schema: string) => string)[] = [
  (schema) => `
    create table "${schema}".records (key bytea primary key, value bytea not null) with (${VACUUM_OFTEN});
    comment on table "${schema}".records is 'Lists of messages, keys, memos and topology. Only Tarry may write here.';

    create table "${schema}".contents (address bigint primary key, refs integer not null, bytes bytea not null) with (${VACUUM_OFTEN});
    alter table "${schema}".contents alter bytes set storage external;
    comment on table "${schema}".contents is 'Messages as published, with the number of copies of each.';

    create table "${schema}".commits (number bigint primary key, token text not null, since bigint not null, summary text not null);
    comment on table "${schema}".commits is 'The latest commits, from which each node keeps its counts and cursors.';

    create table "${schema}".nodes (
      id text primary key, version integer not null, host text not null,
      beats bigint not null default 0, seen_at timestamptz not null default now()
    );
    comment on column "${schema}".nodes.version is 'The last migration that the node knows, so that a later release can see it.';

    create function "${schema}".begin_step(known bigint)
    returns table (now_ms double precision, number bigint, token text, since bigint, summary text)
    language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
    begin
      perform set_config('idle_in_transaction_session_timeout', '8s', true);
      if current_setting('synchronous_commit') <> 'remote_apply' then
        perform set_config('synchronous_commit', 'on', true);
      end if;
      perform pg_advisory_xact_lock(${lockOf(schema, 'step')});
      return query
        select extract(epoch from clock_timestamp())::double precision * 1000, c.number, c.token, c.since, c.summary
        from (select) one left join "${schema}".commits c on c.number > known order by c.number;
    end $$;

    create function "${schema}".read_contents(addresses bigint[], firsts bigint[], lasts bigint[])
    returns setof bytea language plpgsql stable ${BY_INDEX} as $$
    begin
      if cardinality(addresses) > 0 then
        return query select int8send(address) || bytes from "${schema}".contents where address = any (addresses);
      end if;
      for run in 1 .. cardinality(firsts) loop
        return query select int8send(address) || bytes from "${schema}".contents
        where address between firsts[run] and lasts[run];
      end loop;
    end $$;

    create function "${schema}".write_step(
      deleted bytea[], deleted_firsts bytea[], deleted_lasts bytea[],
      new_keys bytea[], new_values bytea[], put_keys bytea[], put_values bytea[],
      new_addresses bigint[], new_refs integer[], new_contents bytea[],
      addresses bigint[], changes integer[], run_firsts bigint[], run_lasts bigint[], run_changes integer[],
      commit_number bigint, commit_token text, commit_since bigint, commit_summary text, announce boolean
    ) returns void language plpgsql ${BY_INDEX} as $$
    declare
      freed bigint;
      run record;
    begin
      if cardinality(deleted) > 0 then
        delete from "${schema}".records where key = any (deleted);
      end if;
      for run in select unnest(deleted_firsts) as low, unnest(deleted_lasts) as high loop
        delete from "${schema}".records where key between run.low and run.high;
      end loop;
      if cardinality(new_keys) > 0 then
        insert into "${schema}".records select unnest(new_keys), unnest(new_values);
      end if;
      if cardinality(put_keys) > 0 then
        insert into "${schema}".records select unnest(put_keys), unnest(put_values)
        on conflict (key) do update set value = excluded.value;
      end if;
      if cardinality(new_addresses) > 0 then
        insert into "${schema}".contents select unnest(new_addresses), unnest(new_refs), unnest(new_contents);
      end if;
      if cardinality(addresses) > 0 then
        delete from "${schema}".contents c using unnest(addresses, changes) d (address, change)
        where c.address = d.address and c.refs + d.change <= 0;
        get diagnostics freed = row_count;
        if freed < cardinality(addresses) then
          update "${schema}".contents c set refs = c.refs + d.change from unnest(addresses, changes) d (address, change)
          where c.address = d.address;
        end if;
      end if;
      for run in select unnest(run_firsts) as low, unnest(run_lasts) as high, unnest(run_changes) as change loop
        delete from "${schema}".contents where address between run.low and run.high and refs + run.change <= 0;
        get diagnostics freed = row_count;
        if freed <= run.high - run.low then
          update "${schema}".contents set refs = refs + run.change where address between run.low and run.high;
        end if;
      end loop;
      insert into "${schema}".commits values (commit_number, commit_token, commit_since, commit_summary);
      if announce then
        perform pg_notify('${schema}', commit_number::text);
      end if;
    end $$;`,
];

export interface Migrations {
  /** Where those that have been applied are recorded. */
  readonly table: string;
  readonly steps: readonly ((schema: string) => string)[];
}

/** Safe when nodes start together: they take turns, and each sees what the one before it did. */
export async function migrate(
  connection: Connection,
  schema: string,
  { table, steps }: Migrations = { table: 'migrations', steps: MIGRATIONS },
): Promise<void> {
  await connection.query(
    `begin isolation level read committed; set local idle_in_transaction_session_timeout = '8s';
     select pg_advisory_xact_lock(${lockOf(schema, 'migrate')})`,
  );
  // Looked at first, because even "if not exists" needs the right to create.
  const [[hasSchema, hasTable]] = (await connection.query(
    `select exists (select from pg_namespace where nspname = $1), exists (select from pg_tables where schemaname = $1 and tablename = $2)`,
    [schema, table],
  )) as [[boolean, boolean]];
  if (!hasSchema) await connection.query(`create schema "${schema}"`);
  if (!hasTable) {
    await connection.query(
      `create table "${schema}".${table} (version integer primary key, applied_at timestamptz not null default now())`,
    );
  }
  const [[version]] = (await connection.query(`select coalesce(max(version), 0) from "${schema}".${table}`)) as [
    [number],
  ];
  if (version > steps.length) {
    throw new SetupError(
      `the schema ${schema} has version ${version}, and this Tarry knows up to ${steps.length}: upgrade Tarry`,
    );
  }
  for (const [index, sql] of steps.entries()) {
    if (index >= version)
      await connection.query(`${sql(schema)}; insert into "${schema}".${table} values (${index + 1})`);
  }
  await connection.query('commit');
}
