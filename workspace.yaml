# The project is the one in $TAPELINE_HOME, else in ./tapeline-home, else the demo's in ./tapeline-demo.
load_from:
  - python_module:
      module_name: tapeline.definitions
      location_name: tapeline
