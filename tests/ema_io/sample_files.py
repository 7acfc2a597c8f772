"""One made-up sweep in every format, written from the layouts and not by artic's writers."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import soundfile
from scipy.io import savemat

N = 40
GAP = slice(10, 13)
MOCHA = ["ui", "li", "ul", "ll", "tt", "tb", "td", "v", "unnamed", "bn"]
MNGU0 = ["T3", "T2", "T1", "jaw", "upperlip", "lowerlip"]


@dataclass
class Sample:
    path: Path
    positions: np.ndarray
    rate: float
    sensors: list
    start: float = 0.0
    anatomical: bool = True


def sweep(n_sensors, n_axes=3, n_samples=N):
    """Smooth movement in mm, to two decimals; the second sensor has a gap."""
    rng = np.random.default_rng(n_sensors)
    centres, phases = rng.uniform(-60, 60, (2, n_sensors, n_axes))
    positions = (centres + 5 * np.sin(np.arange(n_samples)[:, None, None] / 9 + phases)).round(2)
    positions[GAP, min(1, n_sensors - 1)] = np.nan
    return positions


def channels(n):
    return [f"ch{index + 1}" for index in range(n)]


def lines(rows, separator="\t", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in rows).encode()


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def tone(seconds, rate=16000, delay=0.0):
    """Bursts of noise, the same on every call."""
    times = np.arange(round(seconds * rate)) / rate - delay
    loudness = np.interp(times, np.arange(200) / 20, np.random.default_rng(1).random(200) ** 4)
    noise = np.random.default_rng(2).uniform(-1, 1, len(times))
    return np.round(8000 * loudness * noise) / 32768


def put_sound(path, seconds=0.2, rate=16000, container="WAV", delay=0.0):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, tone(seconds, rate, delay), rate, "PCM_16", format=container)
    return path


def carstens_values(positions, rest=(30, -20, 2.5, 0)):
    values = np.concatenate([positions, np.broadcast_to(rest, (*positions.shape[:2], 4))], axis=2)
    values[np.isnan(positions[..., 0])] = 0
    return values.astype("<f4")


def ag501_header(n_channels, rate, size=402, version=3, more=""):
    keys = f"NumberOfChannels={n_channels}\n" + (f"SamplingFrequencyHz={rate}\n" if rate else "")
    return f"AG50xDATA_V00{version}\n{size:08d}\n{keys}{more}".encode().ljust(size, b"\0")


def ag501(folder, n_channels=16, rate=250, name="0001.pos", **header):
    positions = sweep(n_channels)
    data = ag501_header(n_channels, rate, **header) + carstens_values(positions).tobytes()
    return Sample(put(folder / name, data), positions, rate or 200, channels(n_channels))


def ag500(folder, name="0001.pos", n_samples=N):
    positions = sweep(12, n_samples=n_samples)
    path = put(folder / name, carstens_values(positions).tobytes())
    return Sample(path, positions, 200, channels(12))


def ag500_vectors(folder):
    positions = sweep(12)
    values = carstens_values(positions[..., [1, 0, 2]] * [1, -1, 1], (0.6, 0, 0.8, 2.5))
    return Sample(put(folder / "0001.pos", values.tobytes()), positions, 200, channels(12))


def ag501_headerless(folder):
    put(folder / "session.toml", "[ema]\nchannels = 16\nrate = 200\n")
    path = put(folder / "0001.pos", carstens_values(sweep(16)).tobytes())
    return Sample(path, sweep(16), 200, channels(16))


def carstens_text(folder, n_channels=16, header=True):
    positions = sweep(n_channels)
    parts = ["X", "Y", "Z", "phi", "theta", "RMS", "Extra"]
    names = [[f"Ch{index + 1}_{part}" for index in range(n_channels) for part in parts]]
    rows = [[f"{value:.2f}" for value in row] for row in carstens_values(positions).reshape(N, -1)]
    path = put(folder / "0001.txt", lines(names * header + rows))
    return Sample(path, positions, 200 if n_channels == 12 else 250, channels(n_channels))


def est(path, names, rows, kind="<"):
    keys = [f"NumFrames {len(rows)}", f"NumChannels {len(names)}", "", "BreaksPresent true"]
    keys += ["DataType ascii"] if kind == "ascii" else ["DataType binary"]
    keys += [f"ByteOrder {'01' if kind == '<' else '10'}"]
    keys += [f"Channel_{index} {name} " for index, name in enumerate(names)]
    body = lines(rows, " ") if kind == "ascii" else rows.astype(f"{kind}f4").tobytes()
    return put(path, "\n".join(["EST_File Track", *keys, "EST_Header_End\n"]).encode() + body)


def mocha(folder, kind="<", name="fsew0_001.ema", n_samples=N):
    positions = sweep(10, 2, n_samples)
    positions[GAP] = np.nan
    order = [
        (sensor, axis) for half in (0, 5) for axis in (0, 1) for sensor in range(half, half + 5)
    ]
    stored = np.nan_to_num(positions * [-100, 100], nan=-1).round()
    flags = ~np.isnan(positions[:, 0, 0])
    rows = np.column_stack(
        [np.arange(n_samples) / 500, flags, *(stored[:, s, a] for s, a in order)]
    )
    names = ["****" if s == 8 else f"{MOCHA[s]}_{'xy'[a]}" for s, a in order]
    path = (
        put(folder / name, lines(rows, "  "))
        if kind == "text"
        else est(folder / name, names, rows, kind)
    )
    return Sample(path, positions, 500, MOCHA)


def mngu0(folder, name="mngu0_s1_0001.ema"):
    positions = sweep(6)
    values = carstens_values(positions[..., [1, 0, 2]] * [0.1, -0.1, 0.1], (0, 0.6, 0.8, 3))
    values[np.isnan(positions[..., 0])] = np.nan
    names = [f"{s}_{part}" for s in MNGU0 for part in ["px", "py", "pz", "ox", "oy", "oz", "rms"]]
    rows = np.column_stack(
        [np.arange(1, N + 1) / 200, np.ones(N), values.reshape(N, -1), np.ones(N)]
    )
    return Sample(est(folder / name, [*names, "taxdist"], rows), positions, 200, MNGU0, 0.005)


def ndi_states(folder, n_samples=N):
    positions, rate = sweep(10, n_samples=n_samples), 200.16
    sensors = [f"B5-P0{index // 2}-CH{index % 2}" for index in range(10)]
    rows = [["Wav Time"]] + [[f"{(index + 1) / rate:.6f}"] for index in range(n_samples)]
    for column, name in enumerate(sensors):
        blank = [" "] * (column == 8)
        rows[0] += [*blank, name, "Frame", "State", "Q0", "Qx", "Qy", "Qz", "Tx", "Ty", "Tz"]
        for index, place in enumerate(positions[:, column]):
            state, numbers = "OK", [0.8, 0.6, 0, 0, *place]
            if np.isnan(place[0]):
                failures = [
                    ("Processing Error", [1, 0, 0, 0, 5, 6, 7]),
                    ("Bad Fit", ["-3.697314E28"] * 7),
                ]
                state, numbers = failures[index % 2]
            rows[index + 1] += [*blank, name, 7000 + 4 * index, state, *numbers]
    del rows[21:23]
    positions[20:22] = np.nan
    path = put(folder / "0001.tsv", lines(rows[:1], end="\r\n") + lines(rows[1:]))
    return Sample(path, positions, rate, sensors, 1 / rate, anatomical=False)


def ndi_numbers(folder, n_names=None, absent=""):
    positions, rate, numbers = sweep(3), 100.0, [1, 3, 4]
    header = ["Time[s]", "MeasId", "WavId"]
    for number in numbers:
        header += [f"Sensor {number} Id", f"Sensor {number} Status", "X[mm]", "Y[mm]", "Z[mm]"]
        header += ["Q0", "Qx", "Qy", "Qz"]
    rows = [[f"{0.04 + index / rate:.4f}", index + 4, 220 * index] for index in range(N)]
    for row, sample in zip(rows, positions, strict=True):
        for number, place in zip(numbers, sample, strict=True):
            turn = [0.8, 0, 0, 0.6] if number == 1 else [0.8, 0.6, 0, 0]
            row += [number - 1, 63, *([absent] * 7 if np.isnan(place[0]) else [*place, *turn])]
    path = put(folder / "0001.tsv", b"# " * bool(absent) + lines([header[:n_names], *rows]))
    return Sample(path, positions, rate, [f"Sensor {n}" for n in numbers], 0.04, anatomical=False)


def microbeam(folder, name="tp001.txy"):
    positions = sweep(8, 2)
    stored = np.nan_to_num(positions * 1000, nan=1e6).round().reshape(N, -1)
    rows = np.column_stack([6866 * np.arange(N), stored]).astype(int)
    pellets = ["UL", "LL", "T1", "T2", "T3", "T4", "MI", "MM"]
    return Sample(put(folder / name, lines(rows, end="\r\n")), positions, 1e6 / 6866, pellets)


def ssff(folder, name="0001.t_tip", machine="IBM-PC", prefix="tt_pos"):
    positions = sweep(1)
    kind = {"IBM-PC": "<", "SPARC": ">"}[machine]
    header = ["SSFF -- (c) SHLRC", f"Machine {machine}", "Record_Freq 3.125000e+002"]
    header += ["Start_Time 0.0025", "Column gain SHORT 2"]
    header += [f"Column {prefix}{axis}    FLOAT 1" for axis in "xyz"]
    records = np.zeros(N, [("gain", f"{kind}i2", 2), ("place", f"{kind}f4", 3)])
    records["place"] = positions[:, 0, [1, 0, 2]] * [1, -1, 1]
    path = put(folder / name, "\n".join([*header, "-" * 17, ""]).encode() + records.tobytes())
    return Sample(path, positions, 312.5, [path.suffix[1:]], 0.0025)


def mview_signals(order=(0, 1, 2), n_angles=3):
    positions, names = sweep(3), ["TT", "UL", "LL"]
    positions[:, 2] = sweep(3)[:, 0] / 10 + np.nanmean(positions[:, 1], axis=0) - [3, 0, 25]
    spans = [("sp", 0, 0.1), ("B", 0.1, 0.25), ("IY1", 0.25, 0.4)]
    first = {"NAME": "AUDIO", "SRATE": 16000.0, "SIGNAL": tone(0.4)[:, None], "SENTENCE": "Bee."}
    first["PHONES"] = [{"LABEL": label, "OFFS": np.array([a, b], float)} for label, a, b in spans]
    first["WORDS"] = [{"LABEL": "BEE", "OFFS": np.array([0.1, 0.4])}]
    stored = positions[..., order] * ([1, 1, 1] if order[1] == 1 else [1, 1, -1])
    stored = np.concatenate([stored, np.full((N, 3, n_angles), -90.0)], axis=2)
    rest = [{"NAME": n, "SRATE": 100.0, "SIGNAL": stored[:, i]} for i, n in enumerate(names)]
    return [first, *rest], positions, names


def struct_array(rows):
    array = np.empty((1, len(rows)), [(field, object) for field in rows[0]])
    for index, row in enumerate(rows):
        for field in rows[0]:
            value = row.get(field, np.empty((0, 0)))
            array[field][0, index] = struct_array(value) if isinstance(value, list) else value
    return array


def mview(folder, name="F01_B01_S01_R01_N", compress=True, **options):
    signals, positions, names = mview_signals(**options)
    folder.mkdir(parents=True, exist_ok=True)
    variables = {"pal": sweep(1)[20:, 0], name: struct_array(signals)}
    savemat(folder / f"{name}.mat", variables, do_compression=compress)
    return Sample(folder / f"{name}.mat", positions, 100, names)


def mview_hdf5(folder):
    """Version 7.3 as MATLAB lays it out, after a user block of 512 bytes."""
    signals, positions, names = mview_signals()

    def store(group, name, value):
        if isinstance(value, list):
            item, kind = group.create_group(name), "struct"
            for field in value[0]:
                if len(value) == 1:
                    store(item, field, value[0][field])
                    continue
                cells = [
                    store(pool, f"{name}.{field}{i}", row.get(field)) for i, row in enumerate(value)
                ]
                item.create_dataset(
                    field, data=[[cell.ref] for cell in cells], dtype=h5py.ref_dtype
                )
        elif value is None:
            item, kind = group.create_dataset(name, data=np.zeros(2, np.uint64)), "double"
            item.attrs["MATLAB_empty"] = np.uint8(1)
        elif isinstance(value, str):
            codes = np.frombuffer(value.encode("utf-16-le"), "<u2")[:, None]
            item, kind = group.create_dataset(name, data=codes), "char"
        else:
            item, kind = group.create_dataset(name, data=np.atleast_2d(value).T), "double"
        item.attrs["MATLAB_class"] = np.bytes_(kind)
        return item

    with h5py.File(path := folder / "take.mat", "w", userblock_size=512) as file:
        pool = file.create_group("#refs#")
        store(file, "take", signals)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return Sample(path, positions, 100, names)


def matrix(folder, suffix):
    positions = sweep(4)
    stored = np.nan_to_num(positions[..., [2, 0, 1]] * [0.1, -0.1, 0.1], nan=-999)
    values = np.concatenate([stored, np.ones((N, 4, 1))], axis=2).reshape(N, -1)
    put(
        folder / "session.toml",
        '[ema]\nrate = 400\nunit = "cm"\naxes = ["up", "back", "left"]\n'
        '[matrix]\nper_sensor = ["x", "y", "z", "rms"]\nmissing = -999\n[sensors]\n2 = "jaw"\n',
    )
    path = folder / f"take{suffix}"
    if suffix == ".npy":
        np.save(path, values)
    elif suffix == ".mat":
        savemat(path, {"take": values, "other": np.eye(3)})
    else:
        put(path, lines(values, ","))
    return Sample(path, positions, 400, ["ch1", "jaw", "ch3", "ch4"])


def table(folder, tidy=False):
    positions, names, times = sweep(2), ["tongue tip", "jaw"], 0.5 + np.arange(N) / 250
    cells = np.where(np.isnan(positions), "", positions.astype(str))
    if tidy:
        rows = [
            [f"{t:.3f}", name, *cells[i, s]]
            for i, t in enumerate(times)
            for s, name in enumerate(names)
        ]
        header = ["time", "sensor", "x", "y", "z"]
    else:
        rows = [[f"{t:.3f}", *row.ravel()] for t, row in zip(times, cells, strict=True)]
        header = ["time", *(f"{name}_{axis}" for name in names for axis in "xyz")]
    return Sample(put(folder / "take.csv", lines([header, *rows], ",")), positions, 250, names, 0.5)


SAMPLES = {
    "ag500": ag500,
    "ag500 under another name": lambda folder: ag500(folder, "0001.bin"),
    "ag500 with unit vectors": ag500_vectors,
    "ag501": ag501,
    "ag501 of 8 channels at 1250 Hz": lambda folder: ag501(folder, 8, 1250, size=4096),
    "ag501 of 24 channels, named .dat": lambda folder: ag501(folder, 24, name="0001.dat"),
    "ag501 V002 without a rate": lambda folder: ag501(folder, rate=None, version=2),
    "ag501 without a header": ag501_headerless,
    "ag501 text": carstens_text,
    "ag501 text without a header": lambda folder: carstens_text(folder, 24, header=False),
    "ag500 text": lambda folder: carstens_text(folder, 12, header=False),
    "mocha": mocha,
    "mocha big-endian": lambda folder: mocha(folder, ">"),
    "mocha ascii": lambda folder: mocha(folder, "ascii"),
    "mocha text": lambda folder: mocha(folder, "text"),
    "mngu0": mngu0,
    "ndi with states": ndi_states,
    "ndi with numbers": ndi_numbers,
    "ndi rewritten": lambda folder: ndi_numbers(folder, 12, "nan"),
    "ndi with padded cells": lambda folder: ndi_numbers(folder, None, "   "),
    "microbeam": microbeam,
    "microbeam under another name": lambda folder: microbeam(folder, "tp001.txt"),
    "ssff": ssff,
    "ssff big-endian": lambda folder: ssff(folder, machine="SPARC"),
    "mview": mview,
    "mview uncompressed": lambda folder: mview(folder, compress=False),
    "mview usc-timit": lambda folder: mview(folder, "usctimit_ema_f1", order=(0, 2, 1), n_angles=0),
    "mview usc-timit renamed": lambda folder: mview(folder, "take", order=(0, 2, 1), n_angles=0),
    "mview 7.3": mview_hdf5,
    "matrix .npy": lambda folder: matrix(folder, ".npy"),
    "matrix .mat": lambda folder: matrix(folder, ".mat"),
    "matrix .csv": lambda folder: matrix(folder, ".csv"),
    "table": table,
    "tidy table": lambda folder: table(folder, tidy=True),
}
