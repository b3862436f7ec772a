"""What a scenario fixes for every seed: positions, mean path loss, coverage and epochs."""

import functools
import math
import zlib
from collections.abc import Callable

import numpy as np

from netsel_ns3.scenario.networks import AnyNetwork
from netsel_ns3.scenario.networks.base import radio_domains
from netsel_ns3.scenario.routes import Track
from netsel_ns3.scenario.scenario import Scenario

STEP_S = 0.1
TERMINAL_HEIGHT_M = 1.5
_OBSTACLE_EDGE_M = 2.0
_SHADOWING_WAVES = 64


def loss_at_1m_db(network: AnyNetwork) -> float:
    """Free-space loss over the first metre."""
    centre_mhz, _ = network.band_mhz
    return 20 * math.log10(4 * math.pi * centre_mhz * 1e6 / 299_792_458)


class World:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.grid_s = np.arange(math.ceil(scenario.end_s / STEP_S) + 1) * STEP_S
        self.tracks: list[Track] = [
            route.track(scenario.end_s, self._rng("route", str(user)))
            for user, route in enumerate(scenario.users)
        ]
        self.user_loss_db = functools.cache(self._user_loss_db)

    def background_positions_m(self, network: AnyNetwork) -> np.ndarray:
        """Spread evenly over a ring. Adding terminals leaves the earlier ones in place."""
        draws = self._rng("terminals", network.name).random((network.background_terminals, 2))
        inner_m, outer_m = network.terminal_distance_m
        radii_m = np.sqrt(inner_m**2 + draws[:, :1] * (outer_m**2 - inner_m**2))
        angles = 2 * np.pi * draws[:, 1:]
        return network.position_m + radii_m * np.hstack([np.cos(angles), np.sin(angles)])

    def loss_db(self, network: AnyNetwork, positions_m: np.ndarray) -> np.ndarray:
        """Mean path loss from a cell to each position: everything but fading."""
        model = network.propagation
        ground_m = np.hypot(*(positions_m - network.position_m).T)
        distance_m = np.hypot(ground_m, network.height_m - TERMINAL_HEIGHT_M).clip(min=1)
        loss_db = loss_at_1m_db(network) + 10 * model.exponent * np.log10(distance_m)
        for obstacle in self.scenario.obstacles:
            depth_m = obstacle.radius_m - np.hypot(*(positions_m - obstacle.centre_m).T)
            loss_db += obstacle.loss_db * (depth_m / _OBSTACLE_EDGE_M + 0.5).clip(0, 1)
        return loss_db + model.extra_loss_db + self._shadowing_db(network, positions_m)

    def outages_s(self, network: AnyNetwork) -> list[tuple[float, float]]:
        starts_s = [self.scenario.time_at_s(outage.at_fraction) for outage in network.outages]
        return [
            (start_s, round(start_s + outage.duration_s, 6))
            for start_s, outage in zip(starts_s, network.outages, strict=True)
        ]

    def signal_db(self, network: int, users: np.ndarray, times_s: np.ndarray) -> np.ndarray:
        """Mean signal above the network's sensitivity, for each pair of user and time."""
        loss_db = self._mean_loss_db(network, users, times_s)
        return self.scenario.networks[network].max_loss_db - loss_db

    def covered(self, network: int, users: np.ndarray, times_s: np.ndarray) -> np.ndarray:
        def loss_on_air_db(index: int) -> np.ndarray:
            loss_db = self._mean_loss_db(index, users, times_s)
            for from_s, until_s in self.outages_s(self.scenario.networks[index]):
                loss_db[(from_s <= times_s) & (times_s < until_s)] = np.inf
            return loss_db

        return self._works(network, loss_on_air_db)

    def covers(self, network: int, positions_m: np.ndarray) -> np.ndarray:
        """Coverage on the map, while every cell is on the air."""
        return self._works(network, lambda x: self.loss_db(self.scenario.networks[x], positions_m))

    def load_changes_s(self) -> list[float]:
        """The times at which any network's load steps, or a ramp starts or ends."""
        fractions = {
            fraction
            for network in self.scenario.networks
            for load in network.load
            for fraction in (load.at_fraction, load.at_fraction + load.ramp_fraction)
        }
        return sorted({self.scenario.time_at_s(x) for x in fractions if 0 < x < 1})

    def epochs(self, users: np.ndarray, times_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each user's epoch at these times, and an id that epochs of equal conditions share."""
        epoch, condition = np.zeros((2, len(times_s)), int)
        ids: dict[bytes, int] = {}
        for user in np.unique(users):
            starts_s, states = self.epoch_starts(int(user))
            own = users == user
            epoch[own] = np.searchsorted(starts_s, times_s[own], side="right") - 1
            known = np.array([ids.setdefault(state.tobytes(), len(ids)) for state in states])
            condition[own] = known[epoch[own]]
        return epoch, condition

    def epoch_starts(self, user: int) -> tuple[np.ndarray, np.ndarray]:
        """When each epoch starts, and its load phase, route segment and coverage."""
        scenario, track, changes_s = self.scenario, self.tracks[user], self.load_changes_s()
        outages_s = [x for n in scenario.networks for outage in self.outages_s(n) for x in outage]
        grid_s = self.grid_s.round(6) if len(track.times_s) > 1 else track.times_s
        times_s = np.unique(
            np.concatenate([[scenario.warmup_s], grid_s, track.times_s, changes_s, outages_s])
        )
        times_s = times_s[(times_s >= scenario.warmup_s) & (times_s < scenario.time_at_s(1))]
        users = np.full(len(times_s), user)
        states = np.column_stack(
            [
                np.searchsorted(changes_s, times_s, side="right"),
                track.segments_at(times_s),
                *(self.covered(index, users, times_s) for index in range(len(scenario.networks))),
            ]
        )
        changed = np.append(True, (states[1:] != states[:-1]).any(axis=1))
        return times_s[changed], states[changed]

    def _works(self, network: int, loss_db: Callable[[int], np.ndarray]) -> np.ndarray:
        networks = self.scenario.networks
        domain = next(indices for indices in radio_domains(networks) if network in indices)
        others = ((networks[index], loss_db(index)) for index in domain if index != network)
        return networks[network].covers(loss_db(network), others, self.scenario.attributes)

    def _mean_loss_db(self, network: int, users: np.ndarray, times_s: np.ndarray) -> np.ndarray:
        steps = np.floor(times_s / STEP_S + 1e-6).astype(int)
        loss_db = np.empty(len(times_s))
        for user in np.unique(users):
            own = users == user
            loss_db[own] = self.user_loss_db(network, int(user)).take(steps[own], mode="clip")
        return loss_db

    def _user_loss_db(self, network: int, user: int) -> np.ndarray:
        """Mean path loss on `grid_s`, or a single value for a user who stands still."""
        track = self.tracks[user]
        positions_m = track.positions_m(self.grid_s) if len(track.times_s) > 1 else track.points_m
        return self.loss_db(self.scenario.networks[network], positions_m)

    def _shadowing_db(self, network: AnyNetwork, positions_m: np.ndarray) -> np.ndarray:
        """A Gaussian field as a sum of plane waves, with correlation exp(-(d/distance)²)."""
        model, field = network.propagation, np.zeros(len(positions_m))
        if model.shadowing_db:
            rng = self._rng("shadowing", network.name)
            for _ in range(_SHADOWING_WAVES):
                wave = rng.normal(0, math.sqrt(2) / model.shadowing_distance_m, 2)
                field += np.cos((positions_m * wave).sum(axis=1) + rng.uniform(0, 2 * np.pi))
        return model.shadowing_db * math.sqrt(2 / _SHADOWING_WAVES) * field

    def _rng(self, *names: str) -> np.random.Generator:
        keys = [zlib.crc32(name.encode()) for name in names]
        return np.random.default_rng([self.scenario.world_seed, *keys])
