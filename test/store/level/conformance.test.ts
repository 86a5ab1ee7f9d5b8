import { describeConformance } from '../conformance.ts';
import { driveLevelStore } from '../harness.ts';

// Small segments, so that the model's steps meet many of them being rewritten and dropped.
describeConformance(() => driveLevelStore({ segmentBytes: 64 << 10 }));
