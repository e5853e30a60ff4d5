const paths = {
  cell: "M12 2.5l8.2 4.75v9.5L12 21.5l-8.2-4.75v-9.5zM12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5",
  chat: "M4 5h16v11H10l-4 4v-4H4z",
  holds: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M10 9v6M14 9v6",
  audit: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.5 15.5L20 20",
  more: "M4 7h16M4 12h16M4 17h16",
  analyzer: "M4 5h9M7 5v13h4M7 11.5h4M14 11.5h6M14 18h6",
  watches: "M3 12h4l3-7 4 14 3-7h4",
  thumb: "M3 11h4v9H3zM7 11l4-8c2 0 3 1.5 2.5 3.5L13 9h6a2 2 0 0 1 2 2.4l-1.4 7a2 2 0 0 1-2 1.6H7",
  map: "M6 4a2 2 0 1 0 0 4 2 2 0 0 0 0-4M18 8a2 2 0 1 0 0 4 2 2 0 0 0 0-4M9 16a2 2 0 1 0 0 4 2 2 0 0 0 0-4M8 6.7l8 2.6M6.5 8l2 8M10.5 16.6l6-5.2",
  house: "M4 11l8-7 8 7v9H4zM10 20v-6h4v6",
  studio: "M9 3h6M10 3v6l-5.5 10a1.4 1.4 0 0 0 1.2 2h12.6a1.4 1.4 0 0 0 1.2-2L14 9V3M7.3 14h9.4",
  worlds: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M3 12h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
