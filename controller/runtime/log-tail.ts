import { counted, shortened } from '../../shared/reason.ts';

export interface TailLimits {
  lines: number;
  characters: number;
}

/**
 * The end of a log, under a line that counts the lines before it. Kubernetes can cut a log too, but does not say by how
 * much, and its limit on bytes drops the newest lines. This holds no more of the log than it returns.
 */
export async function tailOf(chunks: AsyncIterable<string>, limits: TailLimits) {
  const kept: string[] = [];
  let [size, dropped, partial] = [0, 0, ''];
  function keep(line: string) {
    kept.push(line);
    size += line.length;
    for (; kept.length > limits.lines || (size > limits.characters && kept.length > 1); dropped++)
      size -= kept.shift()?.length ?? 0;
  }
  for await (const chunk of chunks) {
    const lines = (partial + chunk).split('\n').map((line) => shortened(line, limits.characters));
    partial = lines.pop() ?? '';
    for (const line of lines) keep(`${line}\n`);
  }
  if (partial) keep(partial);
  return (dropped > 0 ? `(${counted(dropped, 'earlier line')} left out)\n` : '') + kept.join('');
}
