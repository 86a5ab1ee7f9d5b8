import type { ReactNode } from 'react';
import { UserText, useFormat, useText } from '../../kit/index.ts';
import { type CutBody, PREVIEW_BYTES_MAX } from './body.ts';
import { text } from './text.ts';

export function BodyPreview({ message: { body, bodyBase64, bodyBytes } }: { message: CutBody }): ReactNode {
  const t = useText(text);
  const f = useFormat();
  const size = bodyBytes === undefined ? '' : ` · ${f.bytes(bodyBytes)}`;
  if (bodyBase64 !== undefined) return <span className="muted">{t.binary + size}</span>;
  if (!body) return <span className="muted">{t.emptyBody}</span>;
  return (
    <span className="muted">
      <UserText mono>{body.slice(0, PREVIEW_BYTES_MAX).replace(/[ \t\r\n]+/g, ' ')}</UserText>
    </span>
  );
}
