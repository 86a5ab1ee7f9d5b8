export { seededRandom } from '../../faults/random.ts';
