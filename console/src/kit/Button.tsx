import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { hrefOf, type Params, usePlace } from './location.ts';

export interface ButtonProps extends ComponentProps<'button'> {
  variant?: 'default' | 'primary' | 'danger' | 'ghost';
  size?: 'normal' | 'small';
  icon?: LucideIcon;
  busy?: boolean;
}

export function Button(props: ButtonProps): ReactNode {
  const { variant = 'default', size = 'normal', icon: Icon, busy, className = '', children, onClick, ...rest } = props;
  return (
    <button
      type="button"
      className={`button button-${variant} button-${size} ${className}`}
      // Disabling it would take the keyboard's focus away.
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {busy ? <LoaderCircle className="spin" aria-hidden /> : Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { icon: LucideIcon; label: string }): ReactNode {
  return <Button variant="ghost" size="small" className="button-icon" aria-label={label} title={label} {...rest} />;
}

export interface LinkProps extends Omit<ComponentProps<'a'>, 'href'> {
  to: string;
  params?: Params;
  /** Looks like a button. */
  button?: 'primary' | 'default' | 'ghost';
}

export function Link({ to, params, button, ...rest }: LinkProps): ReactNode {
  const href = hrefOf(to, { vhost: usePlace().params.vhost, ...params });
  return <a href={href} className={button && `button button-${button}`} {...rest} />;
}
