import type { Scenario } from '../scenario.ts';
import { bridges } from './bridges.ts';
import { clock } from './clock.ts';
import { corruption } from './corruption.ts';
import { diskFaults } from './disk-faults.ts';
import { failover } from './failover.ts';
import { fuzz } from './fuzz.ts';
import { kills } from './kills.ts';
import { maintenance } from './maintenance.ts';
import { powerCuts } from './power-cuts.ts';
import { postgresPowerCuts } from './power-cuts-postgres.ts';
import { rudeClients } from './rude-clients.ts';
import { sabotage } from './sabotage.ts';
import { simulation } from './simulation.ts';
import { soak } from './soak.ts';

/** In the order in which they run. The one named `soak` runs only with `--soak`, and then alone. */
export const SCENARIOS: readonly Scenario[] = [
  sabotage,
  kills,
  powerCuts,
  postgresPowerCuts,
  diskFaults,
  corruption,
  maintenance,
  failover,
  bridges,
  clock,
  simulation,
  fuzz,
  rudeClients,
  soak,
];
