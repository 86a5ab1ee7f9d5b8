import { createStore, type Store, useStore } from './store.ts';

export type Language = 'en' | 'zh';
export type Theme = 'system' | 'light' | 'dark';

/** A browser may refuse storage, and then a choice lasts as long as the page. */
function remembered<T extends string>(name: string, choices: readonly T[], otherwise: T): Store<T> {
  const key = `tarry.${name}`;
  const store = createStore(otherwise);
  try {
    store.set(choices.find((choice) => choice === localStorage.getItem(key)) ?? otherwise);
  } catch {}
  store.subscribe(() => {
    try {
      localStorage.setItem(key, store.get());
    } catch {}
  });
  return store;
}

const browserLanguage = navigator.languages.find((tag) => /^(en|zh)\b/i.test(tag)) ?? 'en';

export const language = remembered<Language>('language', ['en', 'zh'], /^zh/i.test(browserLanguage) ? 'zh' : 'en');
export const theme = remembered<Theme>('theme', ['system', 'light', 'dark'], 'system');
/** The theme that is on the screen, for what is drawn without CSS. */
export const shownTheme = createStore<'light' | 'dark'>('light');

/** The browser's own kind of English decides the order of day and month. */
export function localeOf(chosen: Language): string {
  if (chosen === 'zh') return 'zh-CN';
  return /^en-[a-z]{2}$/i.test(browserLanguage) ? browserLanguage : 'en';
}

export function applyPreferences(): void {
  const prefersDark = matchMedia('(prefers-color-scheme: dark)');
  const apply = (): void => {
    const chosen = theme.get();
    const system = prefersDark.matches ? 'dark' : 'light';
    const shown = chosen === 'system' ? system : chosen;
    document.documentElement.lang = language.get() === 'zh' ? 'zh-Hans' : 'en';
    document.documentElement.dataset.theme = shown;
    shownTheme.set(shown);
  };
  prefersDark.addEventListener('change', apply);
  language.subscribe(apply);
  theme.subscribe(apply);
  apply();
}

export function useLanguage(): Language {
  return useStore(language);
}

export function useText<T>(text: Record<Language, T>): T {
  return text[useLanguage()];
}
