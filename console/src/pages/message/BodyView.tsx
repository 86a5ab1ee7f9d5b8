import { Download } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { bytesOf } from '../../../../src/client/index.ts';
import { Button, CopyButton, Segmented, useAction, useFormat, useText, visible } from '../../kit/index.ts';
import { type CutBody, hexDump, indentJson, isJson, type ShownBody, shownBodyOf } from './body.ts';
import { Section } from './Section.tsx';
import { text } from './text.ts';

type BodyFormat = 'json' | 'text' | 'hex';

export interface BodyViewProps {
  message: CutBody;
  /** Fetches the whole of a body that was cut. It gives nothing if the message has gone. */
  loadWhole?: () => Promise<CutBody | undefined>;
}

/** The best comes first. */
function formatsOf(body: ShownBody): [BodyFormat, ...BodyFormat[]] {
  if (body.text === undefined) return ['hex'];
  return isJson(body) ? ['json', 'text', 'hex'] : ['text', 'hex'];
}

function layOut({ bytes, text = '' }: ShownBody, format: BodyFormat): string {
  if (format === 'hex') return hexDump(bytes);
  return visible(format === 'json' ? indentJson(text) : text, { keepLines: true });
}

/** The browser needs the address only until the download has begun. */
const DOWNLOAD_URL_MS = 60_000;

function save(bytes: Uint8Array, name: string): void {
  // The sender's content type could make a page of it, in the console's origin.
  const href = URL.createObjectURL(new Blob([bytes as BlobPart], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_URL_MS);
}

export function BodyView({ message, loadWhole }: BodyViewProps): ReactNode {
  const t = useText(text);
  const f = useFormat();
  const body = useMemo(() => shownBodyOf(message), [message]);
  const formats = useMemo(() => formatsOf(body), [body]);
  const [chosen, choose] = useState<BodyFormat>();
  const format = chosen && formats.includes(chosen) ? chosen : formats[0];
  const laidOut = useMemo(() => layOut(body, format), [body, format]);
  const download = useAction(async () => {
    const whole = body.isCut ? await loadWhole?.() : message;
    if (!whole) throw new Error(t.gone);
    save(bytesOf(whole), `body.${{ json: 'json', text: 'txt', hex: 'bin' }[formats[0]]}`);
  });
  if (body.wholeBytes === 0)
    return (
      <Section title={t.body}>
        <p className="muted">{t.emptyBody}</p>
      </Section>
    );
  const options = formats.map((value) => ({ value, label: t.formats[value] }));
  const title = (
    <>
      {t.body} <span className="muted">{f.bytes(body.wholeBytes)}</span>
    </>
  );
  const actions = (
    <>
      {formats.length > 1 && <Segmented label={t.showAs} value={format} onChange={choose} options={options} />}
      {!body.isCut && body.text !== undefined && <CopyButton text={body.text} />}
      {(!body.isCut || loadWhole) && (
        <Button size="small" icon={Download} busy={download.isPending} onClick={() => download.mutate()}>
          {t.download}
        </Button>
      )}
    </>
  );
  return (
    <Section title={title} actions={actions}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section className={`body-view body-${format}`} aria-label={t.body} tabIndex={0}>
        <pre>{laidOut}</pre>
      </section>
      {body.isCut && <p className="muted small">{t.cut(f.bytes(body.bytes.length), f.bytes(body.wholeBytes))}</p>}
    </Section>
  );
}
