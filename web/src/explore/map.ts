import * as L from "leaflet";
import { feature } from "topojson-client";

import { get, type Settings } from "../api";
import { colourOf } from "../chart";
import { type Child, fill, h } from "../dom";
import { t } from "../language";

export interface Dot {
  station: string;
  position: L.LatLngTuple;
  colour: string;
  tip: string;
  isFaint: boolean;
}

/** Longitudes run on past 180°, or a ring that crosses there would be drawn around the world. */
function unbroken(ring: GeoJSON.Position[]): L.LatLngTuple[] {
  let previous = ring[0]![0]!;
  const lons = ring.map(([lon]) => (previous = lon! + 360 * Math.round((previous - lon!) / 360)));
  const turns = Math.round(lons.reduce((sum, lon) => sum + lon) / lons.length / 360);
  return ring.map(([, lat], i) => [lat!, lons[i]! - 360 * turns]);
}

async function coastlines(): Promise<L.LatLngTuple[][][]> {
  const world = await get<Parameters<typeof feature>[0]>("console/land.json");
  const land = feature(world, world.objects.land!) as GeoJSON.FeatureCollection;
  const { coordinates } = land.features[0]!.geometry as GeoJSON.MultiPolygon;
  return coordinates.map((polygon) => polygon.map(unbroken));
}

export class StationMap {
  private readonly canvas = h("div.map", { role: "application", ariaLabel: t("Map of stations") });
  private readonly legend = h("div.legend");
  readonly element = h("div.map-frame", {}, this.canvas, this.legend);

  private readonly map = L.map(this.canvas, {
    preferCanvas: true,
    attributionControl: false,
    zoomControl: false,
    // An animation that outlived the page would draw on a map that is gone.
    zoomAnimation: false,
    zoomSnap: 0.25,
    minZoom: 1,
    maxZoom: 15,
  }).setView([30, 105], 2);
  private readonly markers = L.featureGroup().addTo(this.map);
  private readonly rings = L.layerGroup().addTo(this.map);
  private readonly grid = L.layerGroup().addTo(this.map);
  private readonly background = L.canvas({ pane: "tilePane" });
  private readonly tooltip = L.tooltip({ direction: "top", offset: [0, -6] });
  private dots = new Map<string, Dot>();
  private chosen: string[] = [];
  private isFramed = false;

  constructor(
    settings: Settings,
    private readonly onPick: (station: string) => void,
    signal: AbortSignal,
  ) {
    L.control.zoom({ zoomInTitle: t("Zoom in"), zoomOutTitle: t("Zoom out") }).addTo(this.map);
    L.control.scale({ imperial: false, position: "bottomright" }).addTo(this.map);
    if (settings.tiles) {
      L.tileLayer(settings.tiles).addTo(this.map);
      this.element.append(h("small.credit", {}, settings.attribution));
    } else {
      this.map.on("moveend", () => this.drawGrid());
      void this.drawLand(signal);
    }
    this.map.on("zoomend", () => this.markers.invoke("setRadius", this.radius()));
    const observer = new ResizeObserver(() => this.frame());
    observer.observe(this.canvas);
    signal.addEventListener("abort", () => {
      observer.disconnect();
      this.map.remove();
    });
  }

  /** Later dots are drawn over earlier ones. */
  show(dots: Dot[], legend: Child): void {
    this.dots = new Map(dots.map((dot) => [dot.station, dot]));
    this.markers.clearLayers();
    this.tooltip.close();
    const style = { color: "#22303f", weight: 0.5, opacity: 0.35 };
    for (const dot of this.dots.values()) {
      L.circleMarker(dot.position, {
        ...style,
        fillColor: dot.colour,
        fillOpacity: dot.isFaint ? 0.15 : 1,
      })
        .on("click", () => this.onPick(dot.station))
        .on("mouseover", () => {
          this.tooltip
            .setContent(h("span", {}, dot.tip))
            .setLatLng(dot.position)
            .openOn(this.map);
        })
        .on("mouseout", () => this.tooltip.close())
        .addTo(this.markers);
    }
    fill(this.legend, legend);
    this.frame();
    this.markers.invoke("setRadius", this.radius());
    this.choose(this.chosen);
  }

  /** Rings these stations in the colours of their lines. */
  choose(stations: string[]): void {
    this.chosen = stations;
    this.rings.clearLayers();
    stations.forEach((station, i) => {
      const position = this.dots.get(station)?.position;
      if (!position) return;
      const ring = { radius: 9, fill: false, interactive: false };
      L.circleMarker(position, { ...ring, color: "#fff", weight: 7 }).addTo(this.rings);
      L.circleMarker(position, { ...ring, color: colourOf(i), weight: 3.5 }).addTo(this.rings);
    });
  }

  bringIntoView(station: string): void {
    const position = this.dots.get(station)?.position;
    if (position) this.map.panInside(position, { padding: [40, 40], animate: false });
  }

  /** Fits the first stations that it is given, once it has a size. */
  private frame(): void {
    this.map.invalidateSize();
    if (this.isFramed || this.dots.size === 0 || this.canvas.clientWidth === 0) return;
    this.isFramed = true;
    this.map.fitBounds(this.markers.getBounds(), { padding: [16, 16], maxZoom: 9, animate: false });
  }

  /** As large as the stations' spacing allows. */
  private radius(): number {
    if (this.dots.size < 50) return 7;
    const bounds = this.markers.getBounds();
    const size = this.map
      .project(bounds.getSouthEast())
      .subtract(this.map.project(bounds.getNorthWest()));
    return Math.max(2, Math.min(7, 0.55 * Math.sqrt((size.x * size.y) / this.dots.size)));
  }

  private async drawLand(signal: AbortSignal): Promise<void> {
    const land = await coastlines().catch(() => []); // the stations are of use without it
    if (signal.aborted) return;
    const style = { color: "#9db4c6", weight: 1, fillColor: "#f6f5f0", fillOpacity: 1 };
    L.polygon(land, { ...style, renderer: this.background, interactive: false })
      .addTo(this.map)
      .bringToBack();
  }

  /** Parallels and meridians, which are all that places a view far from any coast. */
  private drawGrid(): void {
    const view = this.map.getBounds();
    const [south, west] = [view.getSouth(), view.getWest()];
    const [north, east] = [view.getNorth(), view.getEast()];
    const step = [0.01, 0.05, 0.1, 0.5, 1, 2, 5, 10, 30].find((s) => (east - west) / s < 9) ?? 60;
    const style = { color: "#56657530", weight: 1, renderer: this.background, interactive: false };
    const draw = (from: L.LatLngTuple, to: L.LatLngTuple, degrees: number, signs: string) => {
      const text = `${Number(Math.abs(degrees).toFixed(2))}°${signs[degrees < 0 ? 1 : 0]}`;
      const icon = L.divIcon({ html: h("span", {}, text), className: `degrees ${signs}` });
      L.polyline([from, to], style).addTo(this.grid);
      L.marker(to, { icon, interactive: false, keyboard: false }).addTo(this.grid);
    };
    this.grid.clearLayers();
    for (let lat = Math.ceil(south / step) * step; lat < north; lat += step) {
      draw([lat, west], [lat, east], lat, "NS");
    }
    for (let lon = Math.ceil(west / step) * step; lon < east; lon += step) {
      draw([south, lon], [north, lon], lon - 360 * Math.round(lon / 360), "EW");
    }
  }
}
