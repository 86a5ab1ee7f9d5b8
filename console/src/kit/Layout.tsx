import { type ReactNode, useEffect } from 'react';

interface Headed {
  description?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Page({ title, description, actions, children }: Headed & { title: ReactNode }): ReactNode {
  useEffect(() => {
    document.title = typeof title === 'string' ? `${title} · Tarry` : 'Tarry';
  }, [title]);
  return (
    <div className="page">
      <header className="heading">
        <div>
          <h1>{title}</h1>
          {description && <p>{description}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface CardProps extends Headed {
  title?: ReactNode;
  /** No padding, for a table. */
  flush?: boolean;
}

export function Card({ title, description, actions, flush, children }: CardProps): ReactNode {
  return (
    <section className="card">
      {(title || actions) && (
        <header className="heading">
          <div>
            {title && <h2>{title}</h2>}
            {description && <p>{description}</p>}
          </div>
          {actions && <div className="row">{actions}</div>}
        </header>
      )}
      <div className={flush ? 'card-flush' : 'card-body'}>{children}</div>
    </section>
  );
}

export function Toolbar({ children }: { children: ReactNode }): ReactNode {
  return <div className="toolbar">{children}</div>;
}

export type Fact = readonly [label: string, value: ReactNode];

export function Facts({ items }: { items: readonly (Fact | false | undefined | null | '')[] }): ReactNode {
  return (
    <dl className="facts">
      {items.map(
        (item) =>
          item && (
            <div key={item[0]}>
              <dt>{item[0]}</dt>
              <dd>{item[1]}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
