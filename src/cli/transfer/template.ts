/** A flag's value, in which `{name}` stands for a column. */
export interface Template {
  /** As the user would type it. */
  readonly text: string;
  /** One more than there are columns. */
  readonly literals: readonly string[];
  readonly columns: readonly string[];
}

/** A name holds no quote, so the braces of JSON are plain text. Any other brace is, after a backslash. */
const PLACEHOLDER = /(?<!\\)\{([^{}"]*[^{}"\s][^{}"]*)\}/;

export function parseTemplate(text: string): Template {
  const parts = text.split(PLACEHOLDER);
  return {
    text,
    literals: parts.filter((_, index) => index % 2 === 0).map((literal) => literal.replaceAll('\\{', '{')),
    columns: parts.filter((_, index) => index % 2 === 1),
  };
}

export function wholeColumn(name: string): Template {
  return { text: `{${name}}`, literals: ['', ''], columns: [name] };
}

export function isWholeColumn({ literals }: Template): boolean {
  return literals.length === 2 && literals[0] === '' && literals[1] === '';
}

export function isJson({ literals }: Template): boolean {
  return /^\s*(?:\[\s*)?\{\s*"/.test(literals[0] ?? '');
}

export function fill({ literals }: Template, values: readonly string[]): string {
  return literals.reduce((text, literal, index) => text + values[index - 1] + literal);
}
