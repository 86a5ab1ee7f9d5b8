import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { scrapeText } from '../../metrics/scrape.ts';
import { ROOT } from '../../project/tree.ts';
import { startBroker } from '../../support/broker.ts';
import { temporaryDirectory } from '../../support/process.ts';
import { certificates } from './certificates.ts';

const RULES = join(ROOT, 'deploy/alerts.yml');
const alerts = parse(readFileSync(RULES, 'utf8')).groups[0].rules;
const { panels } = JSON.parse(readFileSync(join(ROOT, 'deploy/grafana-dashboard.json'), 'utf8'));
const queries = panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));

function promtool(args, input = '') {
  const { status, stdout, stderr, error } = spawnSync('promtool', args, { input, encoding: 'utf8' });
  expect(status, `${error ?? ''}${stdout}${stderr}`).toBe(0);
}

async function fileOf(value) {
  const path = join(await temporaryDirectory(), 'file.json');
  writeFileSync(path, JSON.stringify(value));
  return path;
}

it('serves a valid format, with every metric that the rules, the dashboard and the manual name', async () => {
  const { issue } = await certificates();
  const tls = { tlsCert: issue('server').both, amqpsPort: 0, httpsPort: 0 };
  const text = await scrapeText(await startBroker({ vhosts: ['/', 'a"b\\c 商店'], ...tls }));
  promtool(['check', 'metrics'], text);

  const manual = readFileSync(join(ROOT, 'docs/monitoring.md'), 'utf8');
  const named = [...queries, ...alerts.map(({ expr }) => expr), manual]
    .join(' ')
    .match(/\b(tarry|process|nodejs)_\w+/g);
  for (const name of named) expect(text).toMatch(new RegExp(`^(# TYPE )?${name}[ {]`, 'm'));
  for (const [, name] of text.matchAll(/^# TYPE (\w+)/gm)) expect(manual).toContain(`\`${name}\``);
  for (const { alert } of alerts) expect(manual).toContain(`\`${alert}\``);
});

it('has rules and dashboard queries that parse', async () => {
  const rules = queries.map((expr, at) => ({ record: `panel:${at}`, expr: expr.replaceAll('$__rate_interval', '1m') }));
  promtool(['check', 'rules', RULES, await fileOf({ groups: [{ name: 'dashboard', rules }] })]);
});

/** Each series minute by minute: on a well node, and on one that should raise the alert. */
const SCENES = {
  TarryDown: { up: ['1x60', '0x60'] },
  TarryStoreDown: { tarry_store_up: ['1x60', '0x60'] },
  TarryDiskAlarm: { tarry_disk_alarm: ['0x60', '1x60'] },
  TarryDiskFilling: {
    tarry_disk_free_bytes: ['9000-1x60', '9000-40x60'],
    tarry_disk_free_min_bytes: ['99x60', '99x60'],
  },
  TarryReleaseOverdue: {
    'tarry_oldest_overdue_seconds release="free"': ['1x60', '0+60x60'],
    'tarry_oldest_overdue_seconds release="limited"': ['0+60x60', '0x60'],
  },
  TarryReleasePaused: { 'tarry_oldest_overdue_seconds release="paused"': ['0+30x60', '600+60x60'] },
  TarryMessagesParked: {
    'tarry_messages state="parked"': ['0x60', '1x60'],
    'tarry_messages state="ready"': ['5x60', '5x60'],
  },
  TarryBridgeFailing: {
    'tarry_bridge_state state="failing"': ['0x58 1 0', '1x60'],
    'tarry_bridge_state state="running"': ['1x58 0 1', '0x60'],
  },
  TarryBridgeBlocked: { 'tarry_bridge_state state="blocked"': ['0x60', '1x60'] },
  TarryBridgeBehind: { tarry_bridge_lag_seconds: ['2x60', '0+60x60'] },
  TarrySlowSync: {
    'tarry_sync_duration_seconds_bucket le="0.5"': ['0+100x60', '0+90x60'],
    'tarry_sync_duration_seconds_bucket le="1"': ['0+100x60', '0+100x60'],
    'tarry_sync_duration_seconds_bucket le="+Inf"': ['0+100x60', '0+100x60'],
  },
  TarryEventLoopBusy: { tarry_event_loop_delay_seconds_sum: ['0+1x60', '0+45x60'] },
  TarryCertificateExpiring: { tarry_tls_expiry_timestamp_seconds: ['9000000x60', '90000x60'] },
  TarryCertificateUnusable: { tarry_tls_reload_failed: ['0x60', '1x60'] },
};

it('raises each alert for its fault, and not without it', async () => {
  const tests = alerts.flatMap(({ alert }) =>
    [0, 1].map((faulty) => ({
      interval: '1m',
      input_series: Object.entries(SCENES[alert]).map(([series, values]) => {
        const [name, label = ''] = series.split(' ');
        return { series: `${name}{job="tarry",instance="one",${label}}`, values: values[faulty] };
      }),
      promql_expr_test: [
        {
          expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
          eval_time: '60m',
          exp_samples: faulty ? [{ labels: `{alertname="${alert}"}`, value: 1 }] : [],
        },
      ],
    })),
  );
  promtool(['test', 'rules', await fileOf({ rule_files: [RULES], evaluation_interval: '1m', tests })]);
});
