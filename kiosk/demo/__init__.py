"""The kiosk on throwaway data, with synthetic signers and an emulated pad."""
