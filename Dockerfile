# One image for web processes and for CPU and GPU workers: PyPI's torch brings its own CUDA libraries.
FROM python:3.11-slim-bookworm AS build
# Some dependencies are published only as source.
RUN apt-get update && apt-get install --yes --no-install-recommends g++
RUN python -m venv /opt/voicebooth
WORKDIR /source
COPY requirements.txt .
RUN /opt/voicebooth/bin/pip install --no-cache-dir --requirement requirements.txt
COPY . .
RUN /opt/voicebooth/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim-bookworm
RUN useradd --create-home --uid 1000 voicebooth \
    && install --directory --owner voicebooth /data /data/audio /models
COPY --from=build /opt/voicebooth /opt/voicebooth
ENV PATH=/opt/voicebooth/bin:$PATH PYTHONUNBUFFERED=1 VOICEBOOTH_DATA_DIR=/data VOICEBOOTH_MODELS_DIR=/models
USER voicebooth
WORKDIR /data
EXPOSE 7860
CMD ["voicebooth", "serve", "--host", "0.0.0.0"]
