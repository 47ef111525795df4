# The cosmos generator. Its safety checker needs an older NumPy, and both builds of OpenCV, here of one version.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - libgl
  - libglib
  - pip:
      - accelerate==1.16.0
      - av==18.1.1
      - cosmos_guardrail==0.4.0.post1
      - diffusers==0.42.1
      - filelock==4.7.0
      - huggingface-hub==2.9.0
      - numpy==2.3.5
      - opencv-python-headless==5.1.0.95
      - opencv-python==5.1.0.95
      - pillow==13.0.0
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - scipy==1.17.1
      - torch==2.14.1
      - torchvision==0.29.1
      - transformers==5.27.1
