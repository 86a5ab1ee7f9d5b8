export const UNCHECKED = 'unchecked';

/** As careful operators set one up: with patterns, and not `.*`. */
export const RESTRICTED = {
  name: 'shop',
  password: 'a throwaway password',
  pattern: '^(tarry-bench-.*|amq\\.default)$',
};
