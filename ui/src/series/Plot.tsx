import type { MouseEvent, ReactNode } from "react";

/** The time axis that all charts share. */
export interface Axis {
  /** Of each film, from 0 to 1. */
  positions: number[];
  selected: number;
  onSelect: (index: number) => void;
}

/** In per cent of a chart, from its top left corner. */
export interface Dot {
  x: number;
  y: number;
}

export function Plot({ positions, selected, onSelect, children }: Axis & { children: ReactNode }) {
  function selectNearest({ clientX, currentTarget }: MouseEvent) {
    const { left, width } = currentTarget.getBoundingClientRect();
    const distances = positions.map((position) => Math.abs(position - (clientX - left) / width));
    onSelect(distances.indexOf(Math.min(...distances)));
  }
  const x = `${100 * (positions[selected] ?? 0)}%`;
  return (
    <div className="plot">
      <svg onClick={selectNearest}>
        <line className="selected" x1={x} x2={x} y2="100%" />
        {children}
      </svg>
    </div>
  );
}

export function Line({ dots, filled }: { dots: Dot[]; filled?: boolean }) {
  const points = dots.map(({ x, y }) => `${x},${y}`).join(" ");
  return (
    <>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none">
        {filled && dots.length > 0 && <polygon points={`${dots[0]?.x},100 ${points} ${dots.at(-1)?.x},100`} />}
        <polyline points={points} />
      </svg>
      {dots.map(({ x, y }, index) => (
        <circle key={index} cx={`${x}%`} cy={`${y}%`} r={filled ? 2 : 3} />
      ))}
    </>
  );
}
