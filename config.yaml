# The settings that most runs touch. docs/settings.md lists them all.
# Change them here, in a file of your own (--configfile mine.yaml), or one at a time (--set pose.enabled=false).

# A file, folder, URL, .txt list or .csv/.tsv sheet, or a list of them.
# With none, a run carries on with the output folder's last videos, or renders a sample.
videos:
output: results
exclude: []

device: auto # cpu, cuda
precision: auto # float32

relevance:
  enabled: true
  # A frame's score is the probability of any wanted prompt against all prompts.
  threshold: 0.3
  wanted:
    - aerial drone footage of a landscape
    - aerial drone footage of a city
    - aerial drone footage of a village among fields
    - aerial drone footage of a coast and the sea
    - aerial drone footage of boats on the water
    - aerial drone footage of mountains
    - aerial drone footage of a forest
    - aerial drone footage of a river
    - aerial drone footage of a desert
    - aerial drone footage of a snowy landscape
    - aerial drone footage of buildings
    - aerial drone footage of a sunset
    - aerial drone footage of a city at night
    - aerial drone footage in fog and low cloud
    - a city seen from high above through thick haze
    - aerial footage of scenery in a TV documentary, with subtitles
    - a bird's-eye view of rooftops and roads
    - drone footage looking straight down on streets
    - FPV drone footage, flying fast and low over the ground
    - FPV drone footage, diving down a cliff
    - FPV drone footage, racing through a rocky mountain valley
    - FPV drone footage, flying between trees
    - FPV drone footage, flying low over a meadow
    - FPV drone footage, flying under a bridge
    - FPV drone footage, flying through an abandoned building
  unwanted:
    - a person talking to the camera
    - an interview in a studio
    - a close-up of a face
    - a crowd of people at an event
    - a close-up of hands working at a table
    - objects on a table indoors
    - a tutorial on cooking or crafts
    - a room in a house
    - a close-up of an animal or a plant
    - a title card with large text on a plain background
    - a logo on a plain background
    - a black screen
    - a presentation slide
    - a screen recording of a computer program
    - a screenshot of a web page
    - a screenshot of a satellite map in Google Maps
    - a screen recording of Google Earth
    - a cartoon or an animated film
    - a motion graphic
    - a drone flying in the sky, seen from the ground
    - a small distant aircraft against the clouds
    - a photo of a quadcopter hovering in the air
    - looking up at the sky and clouds
    - a quadcopter on the ground or in someone's hand
    - dashcam footage from a car on a road
    - the view through a car's windscreen on a highway
    - walking along a pavement with a body camera
    - walking along a footpath in a park
    - the handlebars of a bicycle on a ride
    - a street photographed at eye level
    - CCTV footage from a fixed security camera
    - surveillance camera footage of a car park
    - a close-up of bare grey asphalt with a painted line

segments:
  min_seconds: 2

caption:
  enabled: true
  backend: local # or openai, with model and base_url

pose:
  enabled: true
  backend: tracks # droid, import

flow:
  enabled: true
  backend: dis # ptlflow

clips:
  videos: true # false publishes annotations only

export:
  formats: [] # webdataset, realestate10k, cosmos, tum, colmap, nerfstudio, release
  filter: # such as: flow_mean > 30 and weather != "night"

# What `snakemake --profile slurm` asks for. Null leaves the choice to Slurm.
cluster:
  account:
  partition:
  gpu_partition:
  gpu_model:
