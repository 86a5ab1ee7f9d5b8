import { Register } from '../topology/registry.ts';

/** Exchanges that were declared through the front as `x-delayed-message`. Upstream each is an ordinary one of `type`. */
export const DELAYED_EXCHANGES = new Register<{ readonly type: string }>('front-exchange');
