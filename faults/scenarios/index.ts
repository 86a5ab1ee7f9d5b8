import type { Scenario } from '../scenario.ts';
import { bridges } from './bridges.ts';
import { diskFaults } from './disk-faults.ts';
import { failover } from './failover.ts';
import { kills } from './kills.ts';
import { maintenance } from './maintenance.ts';
import { powerCuts } from './power-cuts.ts';
import { sabotage } from './sabotage.ts';

/** In the order in which they run. The one named `soak` runs only with `--soak`, and then alone. */
export const SCENARIOS: readonly Scenario[] = [sabotage, kills, powerCuts, diskFaults, maintenance, failover, bridges];
