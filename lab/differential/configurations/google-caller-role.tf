resource "google_project_iam_member" "caller" {
  project = local.project
  role    = "roles/resourcemanager.projectIamAdmin"
  member  = local.caller
}
