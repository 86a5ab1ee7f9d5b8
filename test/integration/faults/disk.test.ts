import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Disk } from '../../../faults/disk/disk.ts';
import { MISSING_SYNCS } from '../../../faults/disk/missing-syncs.ts';
import { flawedText } from '../../../faults/sabotage/flawed-build.ts';
import { contextOf } from '../../../faults/scenario.ts';
import { diskFaults } from '../../../faults/scenarios/disk-faults.ts';
import { powerCuts } from '../../../faults/scenarios/power-cuts.ts';

test('a cut drops just what was not synced, and a change that was not recorded is an error', () =>
  Disk.with(async (disk) => {
    const run = (script) => execFileSync(process.execPath, ['-e', script], { cwd: disk.root, env: disk.env });
    const files = () => readdirSync(disk.root).map((name) => `${name}=${readFileSync(join(disk.root, name))}`);
    disk.plan({ calls: ['sync'], part: 'failed', fail: 'EIO', times: 1 });
    run(`
      const sync = (name) => fs.fsyncSync(fs.openSync(name));
      for (const name of ['empty', 'failed', 'moved', 'removed']) fs.writeFileSync(name, 'old');
      assert.throws(() => sync('failed'), /EIO/);
      for (const name of ['failed', 'moved', 'removed', '.']) sync(name);
      fs.writeFileSync('nameless', 'new');
      sync('nameless');`);
    run(`fs.appendFileSync('moved', 'new'); fs.renameSync('moved', 'there'); fs.unlinkSync('removed');`);
    expect(files()).toEqual(['empty=old', 'failed=old', 'nameless=new', 'there=oldnew']);
    expect(disk.cutPower({ unsynced: 'dropped' })).toBe(true);
    expect(files()).toEqual(['empty=', 'failed=', 'moved=old', 'removed=old']);

    writeFileSync(join(disk.root, 'moved'), 'odd');
    expect(() => disk.cutPower({ unsynced: 'dropped' })).toThrow(/moved was changed by a call/);
  }));

test('power cuts lose nothing, and a missing sync is caught', async () => {
  for (const flaw of MISSING_SYNCS) await flawedText(flaw);
  const outcome = await powerCuts.run(contextOf());
  expect(outcome).toMatchObject({ problems: [], faults: { 'power cuts': 2, 'planted flaws': 1 } });
  expect(outcome.checked).toBeGreaterThan(0);
});

test('a slow disk and exhausted descriptors lose nothing', async () => {
  const outcome = await diskFaults.run(contextOf());
  expect(outcome).toMatchObject({ problems: [], faults: { 'slow disks': 1, 'exhausted descriptors': 1 } });
  expect(outcome.checked).toBeGreaterThan(0);
});
