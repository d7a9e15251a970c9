"""The ClassAd language, and the dumps that HTCondor's tools print."""
