/* Each declares a queue and schedules one message over HTTP, with only what its language comes with. */

export const SNIPPET_NAMES = ['curl', 'Node', 'PHP', 'Python'] as const;
export type SnippetName = (typeof SNIPPET_NAMES)[number];

const shellText = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
const phpText = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;

/** `url` ends in a slash, and `login` is `user:password`. */
export function snippetsFor(url: string, vhost: string, login: string): Record<SnippetName, string> {
  const query = vhost === '/' ? '' : `?${new URLSearchParams({ vhost })}`;
  const queue = `${url}v1/queues/order-timeouts${query}`;
  const messages = `${url}v1/messages${query}`;
  const message = '{"queue": "order-timeouts", "key": "order:42", "delay": "30m", "body": "42"}';
  const json = JSON.stringify;
  return {
    curl: `curl -u ${shellText(login)} -X PUT ${shellText(queue)}

curl -u ${shellText(login)} ${shellText(messages)} \\
  -H 'Content-Type: application/json' \\
  -d '${message}'`,

    Node: `// node first.mjs
const login = Buffer.from(${json(login)}).toString("base64");

async function call(method, url, body) {
  const headers = { Authorization: \`Basic \${login}\`, "Content-Type": "application/json" };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
  console.log(await response.text());
}

await call("PUT", ${json(queue)}, {});
await call("POST", ${json(messages)},
  { queue: "order-timeouts", key: "order:42", delay: "30m", body: "42" });`,

    PHP: `<?php // php first.php
function call(string $method, string $url, array $body): void {
    $login = base64_encode(${phpText(login)});
    echo file_get_contents($url, false, stream_context_create(['http' => [
        'method' => $method,
        'header' => ["Authorization: Basic $login", 'Content-Type: application/json'],
        'content' => json_encode((object) $body),
        'ignore_errors' => true,
    ]])), "\\n";
}

call('PUT', ${phpText(queue)}, []);
call('POST', ${phpText(messages)},
    ['queue' => 'order-timeouts', 'key' => 'order:42', 'delay' => '30m', 'body' => '42']);`,

    Python: `# python3 first.py
import base64, json
from urllib.request import Request, urlopen

def call(method, url, body):
    login = base64.b64encode(${json(login)}.encode()).decode()
    headers = {"Authorization": f"Basic {login}", "Content-Type": "application/json"}
    print(urlopen(Request(url, json.dumps(body).encode(), headers, method=method)).read().decode())

call("PUT", ${json(queue)}, {})
call("POST", ${json(messages)},
     ${message})`,
  };
}
