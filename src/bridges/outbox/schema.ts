/* The outbox's tables, and the functions that applications call. docs/outbox.md describes them. */
import type { Migrations } from '../../store/postgres/migrations.ts';

export const channelOf = (schema: string): string => `${schema} outbox`;

/** The tables are mostly empty, so a share of their rows would be no measure of when to vacuum. */
const VACUUM_OFTEN =
  'autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, autovacuum_vacuum_cost_delay = 1';

const tables = (schema: string): string => `
  create table "${schema}".outbox (
    id bigint generated always as identity (cache 1),
    vhost text collate "C" not null,
    action text not null check (action in ('schedule', 'cancel')),
    key text,
    due_at timestamptz,
    fields jsonb not null check (octet_length(fields::text) <= 1048576),
    body bytea not null check (octet_length(body) <= 16777216),
    created_at timestamptz not null default clock_timestamp(),
    xid xid8 not null default pg_current_xact_id(),
    batch bigint,
    primary key (vhost, id)
  ) with (${VACUUM_OFTEN}, vacuum_truncate = false);
  create index on "${schema}".outbox (xid);
  comment on table "${schema}".outbox is 'What Tarry has yet to take. Write with schedule() and cancel().';

  create table "${schema}".outbox_unusable (
    id bigint not null, vhost text not null, action text not null, key text, due_at timestamptz,
    fields jsonb not null, body bytea not null, created_at timestamptz not null, reason text not null
  );
  create index on "${schema}".outbox_unusable (id);
  comment on table "${schema}".outbox_unusable is 'Rows that Tarry could not use. Mend the cause and call replay(id), or delete them.';

  create table "${schema}".outbox_batches (
    vhost text collate "C" primary key,
    identity uuid not null default gen_random_uuid(),
    number bigint not null default 0, token uuid, ids bigint[], taken_at timestamptz
  );
  comment on table "${schema}".outbox_batches is 'The latest batch of each vhost, which is open while it has ids. Only Tarry may write here.';

  create table "${schema}".outbox_keys (vhost text collate "C", key text collate "C", primary key (vhost, key))
  with (${VACUUM_OFTEN}, vacuum_truncate = false);
  comment on table "${schema}".outbox_keys is 'Always empty. Transactions that use the same key take turns at its index.';`;

/*
 * A row gets its id only when every other transaction that used its key has ended, so a key's ids are in commit order.
 * The wait is at a unique index: advisory locks would overflow PostgreSQL's lock table at some thousands of keys.
 */
const add = (schema: string): string => `
  create function "${schema}".outbox_add(vhost text, action text, key text, due_at timestamptz, fields jsonb, body bytea)
  returns void language plpgsql set search_path = pg_catalog, pg_temp set enable_seqscan = off as $$
  declare
    turn tid;
  begin
    if vhost is null or octet_length(convert_to(vhost, 'UTF8')) not between 1 and 255 then
      raise invalid_parameter_value using message = 'vhost must be 1 to 255 bytes long; leave it out for /';
    elsif octet_length(convert_to(key, 'UTF8')) not between 1 and 255 then
      raise invalid_parameter_value using message = 'key must be 1 to 255 bytes long';
    elsif octet_length(body) > 16777216 then
      raise invalid_parameter_value using message = 'the body is over the limit of 16 MiB; send a reference to the data instead';
    elsif octet_length(convert_to(fields::text, 'UTF8')) > 262144 then
      raise invalid_parameter_value using message = 'headers and properties are far over the limit of 64 KiB; move data to the body';
    end if;
    if key is not null then
      insert into "${schema}".outbox_keys values (vhost, key) returning ctid into turn;
      delete from "${schema}".outbox_keys where ctid = turn;
    end if;
    insert into "${schema}".outbox (vhost, action, key, due_at, fields, body) values (vhost, action, key, due_at, fields, body);
    if current_setting('tarry.notify', true) is distinct from 'off' then
      perform pg_notify('${channelOf(schema)}', vhost);
    end if;
  end $$;`;

const schedule = (schema: string): string => `
  create function "${schema}".schedule(
    queue text default null, body text default null, delay interval default null, at timestamptz default null,
    key text default null, mode text default null, exchange text default null, routing_key text default null,
    headers jsonb default null, message_group text default null, vhost text default '/', bytes bytea default null,
    properties jsonb default null, mandatory boolean default null
  ) returns timestamptz language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
  declare
    called_at constant timestamptz := clock_timestamp();
    due_at constant timestamptz := coalesce(at, called_at + delay);
    known constant text[] := '{contentType,contentEncoding,priority,correlationId,replyTo,messageId,type,appId,timestamp,ttl}';
    mistake constant text := case
      when queue is null and exchange is null then 'give a queue, or an exchange and a routing_key'
      when queue is not null and exchange is not null then 'give a queue or an exchange, not both'
      when queue is not null and routing_key is not null then 'routing_key is for an exchange; leave it out with queue'
      when queue = '' or message_group = '' then 'queue and message_group cannot be empty'
      when greatest(octet_length(queue), octet_length(exchange), octet_length(routing_key), octet_length(message_group)) > 255
        then 'queue, exchange, routing_key and message_group may be at most 255 bytes long'
      when body is not null and bytes is not null then 'give body or bytes, not both'
      when delay is not null and at is not null then 'give delay or at, not both'
      when delay < interval '0' then 'delay cannot be negative'
      when not isfinite(due_at) or due_at > called_at + interval '10 years' then 'the time must be finite, and at most 10 years ahead'
      when key is not null and due_at is null then 'a key names a message while it is pending, so it needs delay or at'
      when mode not in ('replace', 'keep') then 'mode must be replace or keep'
      when mode is not null and key is null then 'mode needs a key'
      when jsonb_typeof(headers) <> 'object' then 'headers must be a JSON object'
      when jsonb_typeof(properties) <> 'object' then 'properties must be a JSON object'
      when properties - known <> '{}' then 'properties may have only ' || array_to_string(known, ', ')
    end;
  begin
    if mistake is not null then
      raise invalid_parameter_value using message = mistake;
    end if;
    perform "${schema}".outbox_add(
      vhost, 'schedule', key, due_at,
      jsonb_strip_nulls(coalesce(properties, '{}') || jsonb_build_object(
        'queue', queue, 'exchange', exchange, 'routingKey', routing_key, 'mode', mode, 'group', message_group, 'mandatory', mandatory
      )) || case when headers is null then '{}' else jsonb_build_object('headers', headers) end,
      coalesce(bytes, convert_to(body, 'UTF8'), '')
    );
    return coalesce(due_at, called_at);
  end $$;`;

const cancelAndReplay = (schema: string): string => `
  create function "${schema}".cancel(key text, vhost text default '/')
  returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
  begin
    if key is null then
      raise invalid_parameter_value using message = 'give the key of the message to cancel';
    end if;
    perform "${schema}".outbox_add(vhost, 'cancel', key, null, '{}', '');
  end $$;

  create function "${schema}".replay(id bigint)
  returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
  declare
    kept record;
  begin
    for kept in delete from "${schema}".outbox_unusable u where u.id = replay.id returning u.* loop
      perform "${schema}".outbox_add(kept.vhost, kept.action, kept.key, kept.due_at, kept.fields, kept.body);
    end loop;
    if not found then
      raise no_data_found using message = format('outbox_unusable has no row with the id %s', id);
    end if;
  end $$;

  revoke all on function "${schema}".outbox_add, "${schema}".schedule, "${schema}".cancel, "${schema}".replay from public;`;

export const OUTBOX_MIGRATIONS: Migrations = {
  table: 'outbox_migrations',
  // Never change one that has been released: add another.
  steps: [(schema) => [tables, add, schedule, cancelAndReplay].map((part) => part(schema)).join('')],
};
