import {
  Cable,
  CalendarClock,
  CircleParking,
  Hand,
  Layers,
  LayoutDashboard,
  type LucideIcon,
  Plug,
  Radio,
  Repeat,
  Send,
  Settings,
  Split,
  Workflow,
} from 'lucide-react';
import type { ComponentType } from 'react';
import type { Rights } from '../kit/index.ts';
import { lazy } from './lazy.tsx';
import type { text } from './text.ts';

type Text = typeof text.en;
type Label = { [Name in keyof Text]: Text[Name] extends string ? Name : never }[keyof Text];

export interface Route {
  path: string;
  label: Label;
  icon: LucideIcon;
  Page: ComponentType;
  /** Whether the navigation lists it. A page that is opened all the same says what is refused. */
  isFor?: (rights: Rights) => boolean;
}

const readsMessages = (rights: Rights): boolean => rights.may('read');

/** Every page, in the order of the navigation. */
export const SECTIONS: readonly { label?: Label; routes: readonly Route[] }[] = [
  {
    routes: [
      { path: '/', label: 'overview', icon: LayoutDashboard, Page: lazy(() => import('../pages/overview/index.tsx')) },
    ],
  },
  {
    label: 'messages',
    routes: [
      {
        path: '/scheduled',
        label: 'scheduled',
        icon: CalendarClock,
        Page: lazy(() => import('../pages/scheduled/index.tsx')),
        isFor: readsMessages,
      },
      {
        path: '/held',
        label: 'held',
        icon: Hand,
        Page: lazy(() => import('../pages/held/index.tsx')),
        isFor: readsMessages,
      },
      { path: '/parked', label: 'parked', icon: CircleParking, Page: lazy(() => import('../pages/parked/index.tsx')) },
      {
        path: '/recurring',
        label: 'recurring',
        icon: Repeat,
        Page: lazy(() => import('../pages/recurring/index.tsx')),
        isFor: readsMessages,
      },
      {
        path: '/send',
        label: 'send',
        icon: Send,
        Page: lazy(() => import('../pages/send/index.tsx')),
        isFor: (rights) => rights.may('write'),
      },
    ],
  },
  {
    label: 'routing',
    routes: [
      { path: '/queues', label: 'queues', icon: Layers, Page: lazy(() => import('../pages/queues/index.tsx')) },
      { path: '/exchanges', label: 'exchanges', icon: Split, Page: lazy(() => import('../pages/exchanges/index.tsx')) },
      { path: '/topics', label: 'topics', icon: Radio, Page: lazy(() => import('../pages/topics/index.tsx')) },
      { path: '/topology', label: 'topology', icon: Workflow, Page: lazy(() => import('../pages/topology/index.tsx')) },
    ],
  },
  {
    label: 'broker',
    routes: [
      {
        path: '/connections',
        label: 'connections',
        icon: Plug,
        Page: lazy(() => import('../pages/connections/index.tsx')),
      },
      {
        path: '/bridges',
        label: 'bridges',
        icon: Cable,
        Page: lazy(() => import('../pages/bridges/index.tsx')),
        isFor: (rights) => rights.hasRole('monitoring'),
      },
      {
        path: '/admin',
        label: 'admin',
        icon: Settings,
        Page: lazy(() => import('../pages/admin/index.tsx')),
        isFor: (rights) => rights.hasRole('policymaker'),
      },
    ],
  },
];

export function routeAt(path: string): Route | undefined {
  return SECTIONS.flatMap((section) => section.routes).find((route) => route.path === path);
}
