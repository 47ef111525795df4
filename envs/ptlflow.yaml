# flow.backend: ptlflow. It needs the full OpenCV, and older releases than the other environments.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - libgl
  - libglib
  - pip:
      - av==18.1.1
      - filelock==4.7.0
      - jsonargparse==4.55.0
      - lightning==2.6.6
      - numpy==2.4.6
      - opencv-python==4.13.0.92
      - pandas==3.0.6
      - ptlflow==0.4.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - requests==2.33.1
      - scipy==1.17.1
      - torch==2.14.1
      - torchvision==0.29.1
