import './styles/index.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { App } from './frame/App.tsx';
import { queryClient } from './kit/connection.ts';
import { applyPreferences } from './kit/preferences.ts';

applyPreferences();
createRoot(document.getElementById('root') as HTMLElement).render(
  <QueryClientProvider client={queryClient}>
    <App />
  </QueryClientProvider>,
);
