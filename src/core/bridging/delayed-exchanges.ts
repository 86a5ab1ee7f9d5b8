import { Register } from '../topology/registry.ts';

export interface DelayedExchange {
  readonly type: string;
  /** Auto-delete or transient, so it may go with no word to the front. */
  readonly fleeting?: true;
  /** Set while the upstream is asked whether it has gone. A declaration clears it. */
  readonly doubt?: number;
}

/** Exchanges that were declared through the front as `x-delayed-message`. Upstream each is an ordinary one of `type`. */
export const DELAYED_EXCHANGES: Register<DelayedExchange> = new Register('front-exchange');
