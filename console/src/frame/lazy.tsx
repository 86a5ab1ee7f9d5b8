import { type ComponentType, type ReactNode, useEffect, useState } from 'react';
import { Loading } from '../kit/index.ts';

/** A page whose code is loaded when it is first shown. React's own `lazy` would show its fallback for 300 ms at least. */
export function lazy(load: () => Promise<{ default: ComponentType }>): ComponentType {
  let Loaded: ComponentType | undefined;
  // biome-ignore lint/correctness/noComponentHookFactories: it is called once for each page, and not while rendering
  return function Lazy(): ReactNode {
    const [outcome, settle] = useState<{ error?: unknown }>();
    useEffect(() => {
      load().then(
        (module) => {
          Loaded = module.default;
          settle({});
        },
        (error: unknown) => settle({ error }),
      );
    }, []);
    if (outcome?.error) throw outcome.error;
    if (Loaded) return <Loaded />;
    return (
      <div className="page">
        <Loading />
      </div>
    );
  };
}
