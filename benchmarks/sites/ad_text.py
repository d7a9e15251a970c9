"""Ads as `-long` prints them. Here an ad is a dict, and str() of a value is its ClassAd text."""

CONDOR_VERSION = "25.14.1"
VERSION_STRING = f'"$CondorVersion: {CONDOR_VERSION} 2026-10-16 $"'


def quoted(text):
    return f'"{text}"'


def boolean(value):
    return str(value).lower()


def as_lines(ad):
    return "".join([f"{name} = {value}\n" for name, value in ad.items()])


def write_ads(path, ads):
    """Returns how many there were."""
    count = 0
    with path.open("w") as file:
        for ad in ads:
            file.write(as_lines(ad) + "\n")
            count += 1
    return count
