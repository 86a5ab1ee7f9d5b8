/*
 * V8 lets the heap grow to four times what is live before it collects again. That suits the 20 MiB of a broker with a
 * few queues, where a fixed lower factor collects several times as often, and wastes 200 MiB with 10,000 queues.
 */
import { constants, type NodeGCPerformanceDetail, PerformanceObserver } from 'node:perf_hooks';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const GARBAGE_BYTES = 64 << 20;
/** A collection costs in proportion to what is live, so a very large heap must get more room. */
const GROWTH_PERCENT_MIN = 50;
const V8_GROWTH_PERCENT_MAX = 300;
const LEFT_TO_V8 = 0;

/** Has V8 collect after about the same amount of garbage, however much is live. It affects the whole process. */
export function limitHeapGrowth(): void {
  new PerformanceObserver((list) => {
    const kinds = list.getEntries().map((entry) => (entry as { detail?: NodeGCPerformanceDetail }).detail?.kind);
    if (!kinds.includes(constants.NODE_PERFORMANCE_GC_MAJOR)) return;
    const percent = Math.max(
      GROWTH_PERCENT_MIN,
      Math.round((100 * GARBAGE_BYTES) / getHeapStatistics().used_heap_size),
    );
    // V8 reads this at the end of each full collection.
    setFlagsFromString(`--heap-growing-percent=${percent < V8_GROWTH_PERCENT_MAX ? percent : LEFT_TO_V8}`);
  }).observe({ type: 'gc' });
}
