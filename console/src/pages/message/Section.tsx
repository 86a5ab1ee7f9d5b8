import type { ReactNode } from 'react';
import './message.css';

interface SectionProps {
  title: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

/** A part of a drawer. */
export function Section({ title, actions, children }: SectionProps): ReactNode {
  return (
    <div className="message-section">
      <div className="spread">
        <h3>{title}</h3>
        {actions && <div className="row">{actions}</div>}
      </div>
      {children}
    </div>
  );
}
