import { ChevronRight, CircleCheck, TriangleAlert } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Advisory } from '../../../../src/client/index.ts';
import {
  Button,
  Card,
  Empty,
  Link,
  QueryState,
  Time,
  UserText,
  useBrokerQuery,
  useFormat,
  useText,
  visible,
  words,
} from '../../kit/index.ts';
import { text } from './text.ts';

const FIRST_SHOWN = 5;
const MORE_SHOWN = 50;

function Item({ advisory: { code, subject, explanation, remedy, seenAt } }: { advisory: Advisory }): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const titles: Record<string, string | undefined> = t.advisory;
  const translated = t.remedies[code];
  const name = subject.name || w.defaultExchange;
  const where = (
    <>
      {w[subject.kind]} <UserText>{name}</UserText>
    </>
  );
  return (
    <details className="advisory">
      <summary>
        <TriangleAlert aria-hidden />
        <span>
          <strong>{titles[code] ?? code}</strong>
          <span className="muted small">{where}</span>
        </span>
        <ChevronRight aria-hidden />
      </summary>
      <div>
        {translated && (
          <p>
            <strong>{t.remedy}</strong>
            {translated}
          </p>
        )}
        <p lang="en" className={translated && 'muted'}>
          {visible(explanation)}
        </p>
        <p lang="en" className={translated && 'muted'}>
          <strong>{text.en.remedy}</strong>
          {visible(remedy)}
        </p>
        <div className="spread small">
          {(subject.kind === 'queue' || subject.kind === 'exchange') && code !== 'queue-missing' && (
            <Link to={`/${subject.kind}s`} params={{ name: subject.name }}>
              {where}
            </Link>
          )}
          <span className="muted">
            {code} {seenAt && <Time value={seenAt} />}
          </span>
        </div>
      </div>
    </details>
  );
}

export function Advisories(): ReactNode {
  const t = useText(text);
  const f = useFormat();
  const [shown, setShown] = useState(FIRST_SHOWN);
  const query = useBrokerQuery(['advisories'], (tarry, signal) => tarry.advisories({ signal }), { refetchMs: 15_000 });
  return (
    <Card title={t.advisories} description={t.advisoriesHint} flush>
      <QueryState
        query={query}
        isEmpty={(all) => all.length === 0}
        empty={<Empty icon={CircleCheck} title={t.noAdvisories} />}
      >
        {(all) => (
          <>
            {all.slice(0, shown).map((advisory) => (
              <Item key={`${advisory.code} ${advisory.subject.name} ${advisory.explanation}`} advisory={advisory} />
            ))}
            {all.length > shown && (
              <div className="pager">
                <Button size="small" onClick={() => setShown(shown + MORE_SHOWN)}>
                  {t.showMore(f.number(all.length - shown))}
                </Button>
              </div>
            )}
          </>
        )}
      </QueryState>
    </Card>
  );
}
