/* What pages are built from. */
export { ActionDialog, ConfirmAction } from './ActionDialog.tsx';
export { Button, IconButton, Link } from './Button.tsx';
export { Code, CopyButton } from './Code.tsx';
export { brokerNow, useNow } from './clock.ts';
export { Confirm, Dialog, Drawer } from './Dialog.tsx';
export { useAction, useBrokerQuery, useIdentity, useTarry } from './data.ts';
export { Checkbox, Field, Segmented, Tabs } from './Fields.tsx';
export { DAY_MS, type Format, HOUR_MS, MINUTE_MS, timezone, useFormat } from './format.ts';
export { Card, type Fact, Facts, Page, Toolbar } from './Layout.tsx';
export { hrefOf, navigate, type Params, useParams } from './location.ts';
export { type Language, useLanguage, useText } from './preferences.ts';
export type { Rights } from './rights.ts';
export { describeError, Empty, ErrorNotice, Loading, Notice, QueryState } from './States.tsx';
export { type Column, countColumn, Pager, Table } from './Table.tsx';
export { Badge, Count, Countdown, isolate, Time, type Tone, UserText, visible } from './Text.tsx';
export { toast } from './Toasts.tsx';
export { words } from './words.ts';
