/* The OpenAPI document and a page to try it. They hold no data, so they need no login. */
import { createReadStream } from 'node:fs';
import { createRequire } from 'node:module';
import type { FastifyInstance } from 'fastify';

/** Nothing may come from another host, and no other page may frame this one. */
const POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'";
const SCRIPT = 'text/javascript; charset=utf-8';

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tarry API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/v1/docs/swagger-ui.css">
<div id="api"></div>
<script src="/v1/docs/swagger-ui-bundle.js"></script>
<script src="/v1/docs/start.js"></script>
</html>
`;
const START = `SwaggerUIBundle({ url: '/v1/openapi.json', dom_id: '#api', validatorUrl: null, tryItOutEnabled: true });\n`;

export function mountDocs(app: FastifyInstance): void {
  let document: Promise<string> | undefined;
  app.get('/v1/openapi.json', async (_request, reply) => {
    document ??= import('./openapi.ts').then(({ openApiDocument }) => JSON.stringify(openApiDocument()));
    return reply.type('application/json; charset=utf-8').send(await document);
  });
  app.get('/v1/docs', (_request, reply) =>
    reply.type('text/html; charset=utf-8').header('content-security-policy', POLICY).send(PAGE),
  );
  app.get('/v1/docs/start.js', (_request, reply) => reply.type(SCRIPT).send(START));
  // Only the plugin's files are used, because the plugin itself wants every schema loaded at start-up.
  for (const [file, type] of Object.entries({
    'swagger-ui-bundle.js': SCRIPT,
    'swagger-ui.css': 'text/css; charset=utf-8',
  })) {
    app.get(`/v1/docs/${file}`, (_request, reply) => {
      const path = createRequire(import.meta.url).resolve(`@fastify/swagger-ui/static/${file}`);
      return reply.type(type).send(createReadStream(path));
    });
  }
}
