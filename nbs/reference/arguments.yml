# What each argument in the reference means. `Owner.name` comes first, then the comment beside the
# argument in the code, then the bare `name`.

# Everywhere
series: One plant's scans, as `read_series` gives them
model: A fitted `GrowField`
growth: A fitted `GrowField`, or the `truth` of a `synthetic_plant`
plant: A fitted `GrowField`, or a `PlantSeries` to measure with no model
results: The `Results` of a model
organ: An organ's id
day: Time in days, on the scale of the scans' days
days: The days to measure. By default, the scans' days and, for a model, some between them.
path: The file
folder: The folder
table: A pandas table
frame: '"plant" has z up and the stem''s base at the origin. "scan" is the scan''s own coordinates, on its day only.'
frames: How many pictures make up the animation
seed: Of the random numbers. The same seed gives the same result on a CPU.
progress: Show a progress bar
forecast: Days to add after the last scan
clock: A `ThermalTime`, which adds degree-days to the tables
trait: The column to show, such as "area_mm2" or "height_mm"
by: The columns that put plants into groups
area_method: '"surface", or "ball_pivoting", which needs Open3D'
preset: '"frames" trains nothing, "draft" is quick, "default" is for results, and "paper" is the published recipe, which takes hours'
device: 'Where to train: "auto", "cpu", "cuda" or "cuda:1"'
time_format: How file names give the time, such as "%d%m%Y" or "scan{day}"
year: Of the first scan, for dates that have none
source: A folder, a pattern, a list of files or a manifest
scans: The scans, in any order
genotype: The text for that column
treatment: The text for that column

# Scans
Scan.points: (N, 3) coordinates, in millimetres
Scan.organs: (N,) organ ids, with −1 for points to ignore. Leave it out for a scan without labels.
Scan.day: When it was taken, in days
Scan.name: Its file's name, for messages
Scan.values: Further (N,) columns, by name
Scan.metadata: Notes on this scan alone, such as its operator
Scan.select.rows: An (N,) mask, or the numbers of rows
PlantSeries.name: The plant's name, for tables and messages
PlantSeries.kinds: '"stem", "leaf", "leaflet" or "fruit", by organ id. Unless stated, 0 is a stem and the rest are leaves.'
PlantSeries.parents: The organ that each grows on, or None for the ground. Unless stated, the main stem.
PlantSeries.up: 'The axis that points up, if you know it: "z", "-z", "y" or "-y"'
PlantSeries.prepared: Whether a fit has already cleaned it. Leave this as it is.
PlantSeries.mirrored_days: The days of scans that a fit had to mirror. Leave this as it is.
PlantSeries.organs_of.kinds: Any of "stem", "leaf", "leaflet" and "fruit"
PlantSeries.replace.changes: Any arguments of `PlantSeries`
PlantSeries.with_scans.notes: Sentences that say what changed
read_series.unit: 'Of the coordinates: "um", "mm", "cm", "dm", "m", "in" or "ft"'
read_series.layout: 'Of a public data set: "plain", "pheno4d", "last-straw" or "tomatowur"'
read_series.stem: The stem's labels, or its classes if there is a class column
read_series.leaves: The leaves' classes, if there is a class column
read_series.label_column: The column of organ ids, by name or counted from 1
read_series.class_column: A column that says leaf, stem and so on, beside the ids
read_series.max_points: Thin each scan to this many points as it is read
check_series.options: '`corrections`, and those of the `Settings` that are about scans, such as `keep_scans`'
link_organs.corrections: Ids to obey, as a CSV file or as rows of (day, given id, new id)
contact_sheet.scans: A series in the plant frame, or a list of its scans
contact_sheet.tile: The width of each scan's picture, in pixels
trackplant3d.corrected: Apply the known corrections to the published labels
synthetic_plant.kind: '"maize", "tomato", "rosette", "cereal", "adult maize" or "branching"'
synthetic_plant.leaves: How many leaves the main stem has put out by the last scan

# The model
GrowField.device: 'Where to train: "auto", "cpu", "cuda" or "cuda:1"'
GrowField.preset: '"frames" trains nothing, "draft" is quick, "default" is for results, and "paper" is the published recipe, which takes hours'
GrowField.fit.corrections: A file saved from [the report's editor](../guides/correcting_labels.ipynb), or a CSV of ids
GrowField.fit.on_prepared: A function that is given the cleaned series before training. The default warns of doubtful scans.
GrowField.track.points: (N, 3) places on the organ, in millimetres
GrowField.track.start: The day on which the tissue is at `points`
GrowField.track.days: The days on which you want its places
GrowField.traits.area_method: '"surface", or "ball_pivoting", which needs Open3D'
GrowField.plot.colour: '"organ", "growth", "error" or "expansion"'
GrowField.plot.points: How many points to draw in each frame
GrowField.explore.points: How many points to draw in each frame
Settings.segmenter: A file of the segmenter's weights, in place of ours
Settings.optimiser: The rule that turns gradients into updates
Settings.learning_rate: The length of an update, at its peak
Settings.layers: Sine layers in the network
Settings.first_frequencies: Of the first layer, across the leaf, along it, in time and for the code
Settings.batch_organs: Organs in each update, with random windows
Settings.batch_points: Points that those organs share
Settings.target_points: Scanned points to compare with, for each organ and scan
Settings.backend: The library that computes the Chamfer distance
Settings.canonical: Each organ's frame, which is bent along its midrib, rigid, or absent
Settings.scale_each_scan: Give an organ its own scale in each scan. False keeps one for its whole series.
Settings.use_field: Train the velocity field. False leaves frames alone, with no training.
Settings.conditioning: How an organ's code enters the network
Settings.network_per_organ: Train a network for each organ, in place of one for the plant
Settings.multi_step: Carry points through many scans in training. False takes only one step from each scan.
Settings.code_penalty: The weight of the penalty on large organ codes
chamfer_distance.first: (N, 3) points
chamfer_distance.second: (M, 3) points

# Traits and files
trait_tables.area_method: '"surface", or "ball_pivoting", which needs Open3D'
long_table.plant: The plant's name
phyllochron.leaves: The table that `leaf_table` gives
plot_curves.table: The table that `trait_table` or `plant_table` gives
plot_fit_errors.errors: The table that `model.fit_errors()` gives
plot_fit_errors.series: Gives the organs their names and colours
ThermalTime.temperatures: A table with `day`, and `temperature_c` or both `min_c` and `max_c`
ThermalTime.add_to.table: The table that `trait_table` or `plant_table` gives
trajectories.days: The days on which you want the points' places
trajectories.points: About how many points to follow
write_gif.size: (width, height) in pixels
write_report.plant: A fitted `GrowField`, or its `Results`

# Experiments
run_batch.root: A folder, a manifest or a pattern that holds all the plants' scans
run_batch.out: The folder for the results
run_batch.cluster: A `Cluster`. By default, this computer.
run_batch.extras: Exports, a forecast and thermal time, as a `growfields.job.Extras`
run_batch.corrections: A folder with a file of corrections for each plant that has some
Cluster.threads: Of each worker. By default its share of the cores, or 2 on SLURM.
Cluster.gpu: Give each worker a GPU. By default, yes if this computer has any.
Cluster.scheduler: The address of a running Dask scheduler
Cluster.slurm: Submit a SLURM job for each worker
Cluster.partition: Of the SLURM jobs
Cluster.account: To charge the SLURM jobs to
Experiment.folder: The `out` of `run_batch`
Experiment.table.name: The file's name
Experiment.table.columns: Read only these
Experiment.rows.traits: The names of their columns
Experiment.rows.ranked: True for traits of single leaves
Experiment.curves.options: Those of `group_curves`
plot_groups.table: Plants' trait tables stacked, with `plant` and the columns of `by`
Experiment.compare.design: Any field of `Design`, such as control="watered"
run_batch.clocks: A `ThermalTime` for each treatment, if their temperatures differ
Design.traits: The main traits, chosen before looking at the results
Design.control: The control treatment. By default, the group with a name like one; if there is none, all pairs are compared.
Design.plant: The column that names each plant
Design.treatment: The column of treatments
Design.genotype: The column of genotypes
write_comparison.comparison: What `compare_groups` gives
write_comparison.name: The report's title
