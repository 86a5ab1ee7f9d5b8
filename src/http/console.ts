/* The console's files. They hold no data, so they need no login. None is read until it is asked for. */
import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { problem } from '../api/problem.ts';

/** The same place from src/http as from dist/http. */
const BUILT = new URL('../../dist/console/', import.meta.url);
const ASSET_NAME = /^\w[\w.-]{0,200}$/;
const ACCEPTS_GZIP = /(?:^|,)\s*gzip\s*(?:,|$|;\s*q=(?:1|0\.0*[1-9]))/i;

const TYPES: Readonly<Record<string, string>> = {
  '.css': 'text/css; charset=utf-8',
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.txt': 'text/plain; charset=utf-8',
};

const GUARDS = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cross-origin-resource-policy': 'same-origin',
  // Under no-referrer a browser may send "Origin: null", which would hide a proxy's TLS from the login.
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
};

interface Asset {
  readonly plain: Buffer;
  readonly gzipped: Buffer;
}

export function mountConsole(app: FastifyInstance): void {
  for (const [url, file] of Object.entries({ '/': 'index.html', '/licenses.txt': 'licenses.txt' })) {
    app.get(url, async (_request, reply) => {
      const bytes = await read(file, 'the console has not been built; run "npm run build"');
      return describe(reply, file, 'no-cache').send(bytes);
    });
  }

  // Only files that exist stay here, so the build bounds it. A name holds a hash of the content, so none goes stale.
  const assets = new Map<string, Promise<Asset>>();
  app.get<{ Params: { name: string } }>('/assets/:name', async ({ params: { name }, headers }, reply) => {
    const asset = assets.get(name) ?? loadAsset(name);
    assets.set(name, asset);
    const { plain, gzipped } = await asset.catch((error: unknown) => {
      assets.delete(name);
      throw error;
    });
    describe(reply, name, 'public, max-age=31536000, immutable').header('vary', 'accept-encoding');
    if (!ACCEPTS_GZIP.test(headers['accept-encoding'] ?? '')) return reply.send(plain);
    return reply.header('content-encoding', 'gzip').send(gzipped);
  });
}

function describe(reply: FastifyReply, file: string, caching: string): FastifyReply {
  return reply
    .headers({ ...GUARDS, 'cache-control': caching })
    .type(TYPES[extname(file)] ?? 'application/octet-stream');
}

async function loadAsset(name: string): Promise<Asset> {
  const missing = 'this version of the console has no such file; reload the page';
  if (!ASSET_NAME.test(name)) throw problem('not-found', missing);
  const plain = await read(`assets/${name}`, missing);
  return { plain, gzipped: await promisify(gzip)(plain) };
}

function read(file: string, missing: string): Promise<Buffer> {
  return readFile(new URL(file, BUILT)).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT' ? problem('not-found', missing) : error;
  });
}
