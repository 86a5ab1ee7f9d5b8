import { describe, expect, it } from 'vitest';
import { parse } from '../../src/cli/program.ts';
import { COMMANDS } from '../../src/cli/registry.ts';
import { loadConfig } from '../../src/config/load.ts';
import { startCli, words } from './run.ts';

const run = (line) => startCli(words(line)).ended;
const nameOf = ({ usage }) => usage.split(' ')[0];
const PATHS = COMMANDS.flatMap((spec) => [
  nameOf(spec),
  ...(spec.subcommands ?? []).map((sub) => `${nameOf(spec)} ${nameOf(sub)}`),
]);

it.each(['', 'serve', ...PATHS])('has examples that parse in the help of "tarry %s"', async (path) => {
  const { code, stdout } = await run(`${path} --help`);
  expect(code).toBe(0);
  const examples = stdout.split('Examples:\n')[1].trimEnd().split('\n');
  expect(examples.some((example) => example.includes(`tarry ${path}`))).toBe(true);
  for (const example of examples) {
    const line = /\btarry ([^|<>]*)/.exec(example)[1];
    expect(parse(words(line), process), example).not.toHaveProperty('exitCode');
  }
});

describe('a wrong command line', () => {
  // Each is refused before any connection, and this URL could not make one.
  const env = { TARRY_URL: 'nowhere' };

  it.each([
    ['sned', 'did you mean send'],
    ['send --dealy 1m', 'did you mean --delay'],
    ['queues remove a', 'use one of list, show, declare, purge, delete'],
    ['send --queue a --delay 1m --at 2030-01-01', '--delay and --at do not go together'],
    ['send --queue a --key k x', 'add --delay'],
    ['send --queue a --delay 1m --mode skip', 'use one of replace, keep'],
    ['list --queue a --queue b', '--queue is given twice'],
    ['list --limit 1e3', 'give a whole number'],
    ['list --timezone Mars/Olympus', 'not a known time zone'],
    ['cancel', 'name a message'],
    ['cancel --yes --timezone UTC', 'name a message'],
    ['cancel --yes --key-prefix ""', '--key-prefix is empty'],
    ['cancel --key-prefix --yes', '--key-prefix has no value'],
    ['queues --vhost a delete q --vhost b', '--vhost is given twice'],
    ['--vhost a stats --vhost b', '--vhost is given twice'],
    ['cancel ""', 'is empty'],
    ['cancel k --queue a', 'not both'],
    ['cancel k --id 1', 'name one message'],
    ['reschedule k', 'give the new time'],
    ['replay --dead-letter-queue a --key-prefix k', 'takes no key, id or filter'],
    ['replay --all --to a', '--to goes with --dead-letter-queue'],
    ['serve --port 5673', '--amqp-port and --http-port'],
    ['migrate --reopen a --from b', 'takes no --from'],
    ['receive', 'name one queue'],
    ['receive --topic t', 'go together'],
    ['send --queue a --tag t x', '--tag goes with --topic'],
    ['send --queue a --producer-group p x', 'goes with --hold'],
    ['topics set t --retention 7', 'needs a unit'],
    ['commit', 'name the held message'],
    ['receive a --wait soon', 'not a duration'],
    ['schedules set s --queue a x', '--cron or --every'],
    ['queues declare a --ttl 1m --arg x-message-ttl=5', 'give it once'],
    ['queues declare a --dead-letter-queue a', 'its own'],
    ['permissions set ann', 'give --all'],
    ['permissions set ann --write --all', 'stands where a pattern should'],
    ['release pause', 'or give --all'],
    ['release pause --queue a --all', 'do not go together'],
    ['release rate 0 --all', '1 or more'],
    ['policies set p max-length=1', '--pattern'],
    ['policies set p --pattern a max-length', 'write it as name=value'],
    ['vhosts limit /', '--pending'],
    ['vhosts tracing / yes', 'give on or off'],
    ['definitions', 'say which'],
    ['stats', 'write it as http://user:password@host'],
  ])('%s', async (line, complaint) => {
    const { code, stdout, stderr } = await startCli(words(line), { env }).ended;
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
    expect(stderr).toMatch(/^tarry: .*\n$/);
    expect(stderr).toContain(complaint);
  });

  it('is reported as JSON too', async () => {
    const { stdout } = await run('list --json --nope');
    expect(JSON.parse(stdout)).toEqual({ error: { code: 'usage', message: "unknown option '--nope'" } });
  });

  it('is quoted with no password and no control character', async () => {
    const { stdout, stderr } = await run('list --json --uri=http://ann:s3cret@host/\x1b[2J\x9b');
    expect(stderr).toContain('ann:***@host/\\u001b[2J\\u009b');
    expect(stdout + stderr).not.toContain('s3cret');
    expect(stdout + stderr).not.toMatch(/[^\n\P{Cc}]/u);
  });
});

it('leaves TARRY_URL to the other commands when it serves', async () => {
  const { warnings } = await loadConfig({ flags: {}, env: { TARRY_URL: 'http://127.0.0.1:15672' } });
  expect(warnings).toEqual([]);
});
